#include "cache/entry.hpp"

#include "source/sha256.hpp"

namespace hitch::cache {
namespace {

constexpr std::string_view magic = "CUHITCHK";
constexpr std::uint64_t newest_version = 3;
constexpr std::size_t number_size = 8;

void put(std::string& bytes, std::uint64_t number) {
  for (std::size_t at = 0; at < number_size; ++at) bytes += static_cast<char>(number >> (8 * at));
}

void put(std::string& bytes, std::string_view text) {
  put(bytes, text.size());
  bytes += text;
}

template <class Pair>
void put_pairs(std::string& bytes, const std::vector<Pair>& pairs) {
  put(bytes, pairs.size());
  for (const auto& [first, second] : pairs) {
    put(bytes, first);
    put(bytes, second);
  }
}

// Past the end it gives empty values, and remembers.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool took_exactly_all() const { return !is_short_ && rest_.empty(); }

  std::string_view bytes(std::uint64_t size) {
    is_short_ = is_short_ || size > rest_.size();
    if (is_short_) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    const std::string_view digits = bytes(number_size);
    for (std::size_t at = 0; at < digits.size(); ++at) {
      value |= std::uint64_t{static_cast<unsigned char>(digits[at])} << (8 * at);
    }
    return value;
  }

  std::string text() { return std::string(bytes(number())); }

  template <class Pair>
  std::vector<Pair> pairs() {
    std::vector<Pair> list;
    for (std::uint64_t left = number(); left != 0 && !is_short_; --left) {
      list.push_back(Pair{text(), text()});
    }
    return list;
  }

 private:
  std::string_view rest_;
  bool is_short_ = false;
};

}  // namespace

std::string encode_entry(std::string_view key, const DeviceCode& code,
                         const std::vector<source::Watched>& watched) {
  std::string bytes(magic);
  put(bytes, newest_version);
  bytes += key;
  put(bytes, code.nvrtc.major);
  put(bytes, code.nvrtc.minor);
  for (const std::string* text : {&code.arch, &code.cubin, &code.ptx, &code.log}) put(bytes, *text);
  put_pairs(bytes, code.names);
  put_pairs(bytes, code.kernel_types);
  put_pairs(bytes, watched);
  put(bytes, code.lto);
  put(bytes, code.link_options);
  put_pairs(bytes, code.outlines);
  put_pairs(bytes, code.views);
  return bytes += source::sha256(bytes);
}

std::optional<DeviceCode> decode_entry(std::string_view key, std::string_view bytes) {
  if (bytes.size() < source::Sha256::digest_size) return std::nullopt;
  const std::string_view body = bytes.substr(0, bytes.size() - source::Sha256::digest_size);
  Reader reader(body);
  if (reader.bytes(magic.size()) != magic) return std::nullopt;
  const std::uint64_t version = reader.number();
  if (version == 0 || version > newest_version ||
      reader.bytes(source::Sha256::digest_size) != key ||
      source::sha256(body) != bytes.substr(body.size())) {
    return std::nullopt;
  }
  DeviceCode code;
  code.nvrtc.major = static_cast<int>(reader.number());
  code.nvrtc.minor = static_cast<int>(reader.number());
  for (std::string* text : {&code.arch, &code.cubin, &code.ptx, &code.log}) *text = reader.text();
  code.names = reader.pairs<LoweredName>();
  code.kernel_types = reader.pairs<KernelType>();
  if (version >= 2) {
    if (!source::are_unchanged(reader.pairs<source::Watched>())) return std::nullopt;
    code.lto = reader.text();
  }
  if (version >= 3) {
    code.link_options = reader.text();
    code.outlines = reader.pairs<Outline>();
    code.views = reader.pairs<KernelViews>();
  }
  const bool has_code = !code.cubin.empty() || !code.ptx.empty() || !code.lto.empty();
  if (!reader.took_exactly_all() || !has_code) return std::nullopt;
  return code;
}

}  // namespace hitch::cache
