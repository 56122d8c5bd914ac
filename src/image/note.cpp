#include "image/note.hpp"

#include <algorithm>

#include "image/elf.hpp"
#include "image/ptx.hpp"
#include "image/views.hpp"

namespace hitch {
namespace {

constexpr std::string_view note_opening = "\n// cuhitch note ";
constexpr std::string_view note_version = "1";
constexpr std::string_view arch_letters = "abcdefghijklmnopqrstuvwxyz_0123456789";

// FNV-1a. It guards against accidents only.
std::string checksum_of(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return concat(TextPart::hex(hash));
}

std::string with_note(const std::string& bare, const DeviceCode& code,
                      const std::vector<Outline>& outlines) {
  std::string image = concat(bare, note_opening, note_version, "\n// arch ", code.arch, "\n");
  if (code.nvrtc.major != 0) image += concat("// nvrtc ", to_string(code.nvrtc), "\n");
  for (const auto& [name, symbol] : code.names)
    image += concat("// name ", symbol, " ", name, "\n");
  for (const auto& [symbol, type] : code.kernel_types) {
    image += concat("// type ", symbol, " ", type, "\n");
  }
  for (const auto& [symbol, numbers] : code.views) {
    image += concat("// views ", symbol, " ", numbers, "\n");
  }
  for (const auto& [symbol, numbers] : outlines) {
    image += concat("// kernel ", symbol, " ", numbers, "\n");
  }
  return image += concat("// end ", checksum_of(image), "\n");
}

// Takes the text up to the mark, and the mark.
std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view taken = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken.ends_with('\r') ? taken.substr(0, taken.size() - 1) : taken;
}

// A later release may add kinds of lines.
void read_note_line(std::string_view line, DeviceCode& code) {
  take_until(line, ' ');
  const std::string_view kind = take_until(line, ' ');
  const std::string first(take_until(line, ' '));
  if (kind == "arch") code.arch = first;
  if (kind == "nvrtc") code.nvrtc = parse_version(first).value_or(Version{});
  if (kind == "name") code.names.push_back({std::string(line), first});
  if (kind == "type") code.kernel_types.push_back({first, std::string(line)});
  if (kind == "views") code.views.push_back({first, std::string(line)});
  if (kind == "kernel") code.outlines.push_back({first, std::string(line)});
}

std::uint32_t take_note_number(std::string_view& text) {
  return static_cast<std::uint32_t>(take_number(text));
}

// A launch takes the kind for an index, and converts a value to at most 8 bytes.
bool has_size_of_its_kind(const Parameter& parameter) {
  const std::uint32_t size = parameter.size;
  switch (parameter.kind) {
    case CUHITCH_PARAMETER_UNKNOWN:
    case CUHITCH_PARAMETER_STRUCT:
      return size != 0;
    case CUHITCH_PARAMETER_SIGNED:
    case CUHITCH_PARAMETER_INTEGER:
      return size == 1 || size == 2 || size == 4 || size == 8;
    case CUHITCH_PARAMETER_FLOAT:
      return size == 2 || size == 4 || size == 8;
    default:
      return parameter.kind == CUHITCH_PARAMETER_POINTER && size == 8;
  }
}

// Nothing for what no PTX could have told.
std::optional<Signature> outlined_signature(std::string_view numbers) {
  Signature signature;
  for (std::uint64_t end = 0; !numbers.empty();) {
    const Parameter parameter{static_cast<std::int32_t>(take_note_number(numbers)),
                              take_note_number(numbers), take_note_number(numbers)};
    if (!has_size_of_its_kind(parameter) || parameter.offset < end) return std::nullopt;
    end = std::uint64_t{parameter.offset} + parameter.size;
    if (end > max_parameter_bytes) return std::nullopt;
    signature.push_back(parameter);
  }
  return signature;
}

}  // namespace

std::string noted_cubin(const DeviceCode& code) {
  return with_note(code.cubin, code, outlines_of(code));
}

std::string noted_ptx(const DeviceCode& code) {
  return with_note(code.ptx, code, {});
}

Result<std::optional<DeviceCode>> read_note(std::string_view image, bool must_be_intact) {
  const std::size_t start = image.rfind(note_opening);
  if (start == std::string_view::npos) return std::optional<DeviceCode>();
  std::string_view rest = image.substr(start + note_opening.size());
  const std::string_view version = take_until(rest, '\n');
  DeviceCode code;
  while (!rest.empty() && !rest.starts_with("// end "))
    read_note_line(take_until(rest, '\n'), code);
  const std::string_view before = image.substr(0, image.size() - rest.size());
  if (must_be_intact ? !rest.starts_with(concat("// end ", checksum_of(before), "\n"))
                     : rest.empty()) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "it does not match its checksum");
  }
  if (version != note_version) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "it is of format ", version,
                ", which takes a later cuhitch");
  }
  if (code.arch.empty() || code.arch.find_first_not_of(arch_letters) != std::string::npos) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "its note names no architecture");
  }
  take_until(rest, '\n');
  if (is_cubin(image)) {
    code.cubin = image.substr(0, start);
    // The driver gets this, so no section may reach into the note.
    HITCH_TRY(check_elf(code.cubin));
  } else {
    code.ptx = concat(image.substr(0, start), rest.substr(0, rest.find('\0')));
  }
  return std::optional(std::move(code));
}

std::vector<Outline> outlines_of(const DeviceCode& code) {
  Contents contents;
  if (!code.outlines.empty() || code.ptx.empty() || !read_ptx(code.ptx, contents)) {
    return code.outlines;
  }
  std::vector<Outline> outlines;
  for (const auto& [symbol, signature] : contents.source_kernels) {
    if (!signature) continue;
    std::string numbers;
    for (const Parameter& each : *signature) {
      numbers += concat(numbers.empty() ? "" : " ", each.kind, " ", each.size, " ", each.offset);
    }
    outlines.push_back({symbol, std::move(numbers)});
  }
  return outlines;
}

void add_noted(const DeviceCode& code, Contents& contents) {
  contents.names.insert(contents.names.end(), code.names.begin(), code.names.end());
  contents.kernel_types.insert(contents.kernel_types.end(), code.kernel_types.begin(),
                               code.kernel_types.end());
  contents.views.insert(contents.views.end(), code.views.begin(), code.views.end());
  for (const auto& [symbol, numbers] : code.outlines) {
    contents.source_kernels.push_back({symbol, outlined_signature(numbers)});
  }
}

}  // namespace hitch
