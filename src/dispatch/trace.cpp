#include "dispatch/trace.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <exception>
#include <string>

#include "dispatch/failure.hpp"
#include "dispatch/tables.hpp"
#include "status/codes.hpp"
#include "status/log.hpp"
#include "status/text.hpp"

namespace hitch::dispatch {
namespace {

template <class T>
T read(const void* value) {
  T copy;
  std::memcpy(static_cast<void*>(&copy), value, sizeof copy);
  return copy;
}

// Every supported host is little-endian.
std::uint64_t read_bits(const void* value, std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, value, std::min(size, sizeof bits));
  return bits;
}

std::string quoted_start(const char* text) {
  if (text == nullptr) return "0x0";
  constexpr std::size_t limit = 80;
  std::string start;
  for (; *text != 0 && start.size() < limit; ++text) {
    start += static_cast<unsigned char>(*text) < ' ' ? ' ' : *text;
  }
  return concat("\"", valid_utf8(start), *text != 0 ? "\"..." : "\"");
}

std::string real_text(const void* value, std::size_t size) {
  std::array<char, 32> text{};
  const double number = size == sizeof(float) ? read<float>(value) : read<double>(value);
  std::snprintf(text.data(), text.size(), "%g", number);
  return text.data();
}

// The records that pass by value, such as dim3 and cudaMemLocation, mostly hold 32-bit members.
std::string record_text(const void* value, std::size_t size) {
  std::string text = "{";
  for (std::size_t offset = 0; offset < size; offset += sizeof(std::int32_t)) {
    text += concat(offset == 0 ? "" : ", ",
                   read<std::int32_t>(static_cast<const char*>(value) + offset));
  }
  return text + "}";
}

std::string value_text(Format format, const void* value) {
  using enum Format::Kind;
  const std::uint64_t bits = read_bits(value, format.size);
  if (format.kind == text) return quoted_start(read<const char*>(value));
  if (format.kind == real) return real_text(value, format.size);
  if (format.kind == record) return record_text(value, format.size);
  if (format.kind == address) return concat(TextPart::hex(bits));
  if (format.kind == unsigned_number) {
    // The driver passes addresses as numbers.
    constexpr std::uint64_t terabyte = std::uint64_t{1} << 40;
    return bits < terabyte ? concat(bits) : concat(TextPart::hex(bits));
  }
  const int unused = 64 - (8 * format.size);
  return concat(static_cast<std::int64_t>(bits << unused) >> unused);
}

std::string result_text(Component component, Format format, const void* value) {
  if (format.kind != Format::Kind::enumerator) return value_text(format, value);
  const auto code = read<std::int32_t>(value);
  const char* name = describe_nvidia_code(library_number(component), code).name;
  return name != nullptr ? concat(name, " (", code, ")") : concat(code);
}

}  // namespace

bool is_tracing() noexcept {
  try {
    return is_logging(CUHITCH_LOG_CALLS);
  } catch (const std::exception&) {
    return false;
  }
}

void trace(Slot slot, const Format* formats, const void* const* values) noexcept {
  if (!is_tracing()) return;
  try {
    const Export& function = export_of(slot);
    std::string line = concat(function.symbol(), "(");
    std::string_view names = function.parameters();
    for (std::size_t i = 1; !names.empty(); ++i) {
      const std::string_view name = names.substr(0, names.find(' '));
      names.remove_prefix(std::min(name.size() + 1, names.size()));
      line += concat(i == 1 ? "" : ", ", name, "=", value_text(formats[i], values[i]));
    }
    log_line(concat(line, ") = ", result_text(function.component, formats[0], values[0])));
  } catch (const std::exception&) {
    return;  // The call has been made, and its result matters more than the line.
  }
}

}  // namespace hitch::dispatch
