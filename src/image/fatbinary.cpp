#include "image/fatbinary.hpp"

#include <algorithm>
#include <cstdlib>

#include "image/bytes.hpp"
#include "image/elf.hpp"
#include "image/note.hpp"
#include "image/ptx.hpp"

namespace hitch {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

constexpr uint32_t fatbinary_magic = 0xba55ed50;
constexpr uint64_t outer_header_size = 16;
constexpr uint32_t part_header_size = 64;
// Follows the header of each part that cuhitch wrote.
constexpr std::string_view own_identifier{"cuhitch\0", 8};
constexpr uint32_t options_offset = part_header_size + own_identifier.size();
constexpr uint32_t own_header_size = options_offset + 16;

struct FatbinaryPart {
  std::string_view header;
  std::string_view bytes;
};

template <class Integer>
void put_at(std::string& bytes, std::size_t offset, Integer number) {
  std::memcpy(&bytes[offset], &number, sizeof number);
}

std::string outer_header(uint64_t size) {
  std::string header(outer_header_size, '\0');
  put_at(header, 0, fatbinary_magic);
  put_at<uint16_t>(header, 4, 1);
  put_at<uint16_t>(header, 6, outer_header_size);
  put_at(header, 8, size);
  return header;
}

uint32_t leading_number(std::string_view text) {
  return static_cast<uint32_t>(std::strtoul(std::string(text).c_str(), nullptr, 10));
}

std::string part_header(std::string_view part, std::string_view arch) {
  constexpr uint64_t for_64_bits = 0x11;
  constexpr uint64_t for_one_gpu = 0x100000;
  constexpr uint64_t for_one_family = 0x200000;
  const bool is_binary = is_cubin(part);
  const std::string_view version = is_binary ? "" : ptx_version(part);
  std::string header = concat(std::string(part_header_size, '\0'), own_identifier);
  // An empty list of the assembler's options, which cuobjdump insists on.
  header.resize(own_header_size);
  put_at<uint32_t>(header, 20, options_offset);
  put_at<uint32_t>(header, options_offset, options_offset + 8);
  put_at<uint16_t>(header, 0, is_binary ? 2 : 1);
  put_at<uint16_t>(header, 2, 0x101);
  put_at<uint32_t>(header, 4, header.size());
  put_at<uint64_t>(header, 8, part.size());
  put_at<uint16_t>(header, 24,
                   is_binary ? number_at<std::uint8_t>(part, 8)
                             : leading_number(version.substr(version.find('.') + 1)));
  put_at<uint16_t>(header, 26, is_binary ? 1 : leading_number(version));
  put_at(header, 28, leading_number(arch.substr(arch.find('_') + 1)));
  put_at(header, 32, part_header_size);
  put_at<uint32_t>(header, 36, own_identifier.size() - 1);
  put_at(header, 40,
         for_64_bits | (arch.ends_with('a') ? for_one_gpu : 0) |
             (arch.ends_with('f') ? for_one_family : 0));
  return header;
}

Result<std::vector<FatbinaryPart>> parts_of(std::string_view image) {
  HITCH_TRY(part_of(image, 0, outer_header_size, "the header"));
  const uint64_t start = number_at<uint16_t>(image, 6);
  HITCH_LET(body, part_of(image, start, number_at<uint64_t>(image, 8), "the code"));
  if (start < outer_header_size || body.empty()) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "its header promises no code");
  }
  std::vector<FatbinaryPart> parts;
  while (!body.empty()) {
    const uint64_t header_size = number_at<uint32_t>(body, 4);
    const auto size = number_at<uint64_t>(body, 8);
    if (header_size < outer_header_size || !holds(body, header_size, size)) {
      return fail(CUHITCH_ERROR_INVALID_IMAGE, "one of its parts runs past its end");
    }
    parts.push_back({body.substr(0, header_size), body.substr(header_size, size)});
    body.remove_prefix(header_size + size);
  }
  return parts;
}

Result<> read_foreign_part(const FatbinaryPart& part, Contents& contents) {
  // The size after decompression, which a plain part leaves at 0.
  const bool is_plain = number_at<uint64_t>(part.header, 56) == 0;
  if (!is_plain || !(is_cubin(part.bytes) || is_ptx(part.bytes))) {
    contents.is_partial = true;
    return {};
  }
  HITCH_LET(noted, read_note(part.bytes, is_cubin(part.bytes)));
  if (noted) add_noted(*noted, contents);
  return is_cubin(part.bytes) ? read_cubin(part.bytes, contents)
                              : read_ptx(part.bytes.substr(0, part.bytes.find('\0')), contents);
}

// The notes vouch for the code, and the headers follow from that.
Result<std::vector<DeviceCode>> read_own_parts(std::string_view image,
                                               std::span<const FatbinaryPart> parts) {
  const Failure altered = fail(CUHITCH_ERROR_INVALID_IMAGE, "its headers do not match its code");
  std::vector<DeviceCode> codes;
  uint64_t size = 0;
  for (const auto& [header, bytes] : parts) {
    HITCH_LET(code, read_note(bytes, true));
    if (!code || header != part_header(bytes, code->arch) ||
        bytes.find_last_not_of('\0') != bytes.rfind('\n') || !bytes.ends_with('\0')) {
      return altered;
    }
    size += header.size() + bytes.size();
    if (!codes.empty() && codes.back().arch == code->arch) {
      codes.back().ptx = std::move(code->ptx);
    } else {
      codes.push_back(std::move(*code));
    }
  }
  const bool has_more = image.find_last_not_of('\0') >= outer_header_size + size;
  if (has_more || !image.starts_with(outer_header(size))) return altered;
  return codes;
}

}  // namespace

bool is_fatbinary(std::string_view image) {
  return number_at<uint32_t>(image, 0) == fatbinary_magic;
}

Result<std::vector<DeviceCode>> read_fatbinary(std::string_view image, Contents& contents) {
  HITCH_LET(parts, parts_of(image));
  const auto is_own = [](const FatbinaryPart& part) {
    return part.header.size() == own_header_size &&
           part.header.substr(part_header_size).starts_with(own_identifier);
  };
  if (std::ranges::any_of(parts, is_own)) return read_own_parts(image, parts);
  for (const FatbinaryPart& part : parts) HITCH_TRY(read_foreign_part(part, contents));
  return std::vector<DeviceCode>();
}

std::string write_fatbinary(std::span<const DeviceCode> codes) {
  std::string body;
  const auto add = [&](std::string part, const std::string& arch) {
    // Aligned, with at least one terminator.
    part.resize((part.size() + 8) / 8 * 8);
    body += part_header(part, arch) + part;
  };
  for (const DeviceCode& code : codes) {
    if (!code.cubin.empty()) add(noted_cubin(code), code.arch);
    if (!code.ptx.empty()) add(noted_ptx(code), code.arch);
  }
  return outer_header(body.size()) + body;
}

}  // namespace hitch
