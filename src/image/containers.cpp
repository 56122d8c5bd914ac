#include "image/containers.hpp"

#include <charconv>

#include "image/bytes.hpp"
#include "image/elf.hpp"

namespace hitch {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

// Where the two forms of COFF keep things.
struct CoffLayout {
  uint64_t header_size;
  uint64_t section_count;
  uint64_t symbols_offset;
  uint64_t symbol_count;
  uint64_t symbol_size;
};

constexpr uint16_t coff_x86_64 = 0x8664;

bool is_big_coff(std::string_view image) {
  // An import library's stubs begin alike, with version 0.
  return number_at<uint32_t>(image, 0) == 0xffff0000 && number_at<uint16_t>(image, 4) >= 2 &&
         number_at<uint16_t>(image, 6) == coff_x86_64;
}

CoffLayout coff_layout(std::string_view image) {
  if (is_big_coff(image)) {
    return {56, number_at<uint32_t>(image, 44), number_at<uint32_t>(image, 48),
            number_at<uint32_t>(image, 52), 20};
  }
  return {uint64_t{20} + number_at<uint16_t>(image, 16), number_at<uint16_t>(image, 2),
          number_at<uint32_t>(image, 8), number_at<uint32_t>(image, 12), 18};
}

Result<> check_coff(std::string_view image) {
  constexpr uint64_t section_size = 40;
  const CoffLayout layout = coff_layout(image);
  HITCH_LET(sections, part_of(image, layout.header_size, layout.section_count * section_size,
                              "the table of sections"));
  for (uint64_t at = 0; at < sections.size(); at += section_size) {
    const auto start = number_at<uint32_t>(sections, at + 20);
    if (start == 0) continue;
    HITCH_TRY(part_of(image, start, number_at<uint32_t>(sections, at + 16), "a section"));
  }
  if (layout.symbols_offset == 0) return {};
  // The names follow the symbols, and begin with their own size.
  const uint64_t names = layout.symbols_offset + (layout.symbol_count * layout.symbol_size);
  HITCH_TRY(part_of(image, names, 4, "the table of names"));
  HITCH_TRY(part_of(image, names, number_at<uint32_t>(image, names), "the table of names"));
  return {};
}

constexpr std::string_view archive_magic = "!<arch>\n";
constexpr uint64_t member_header_size = 60;

// Only the index shows that an archive was cut between two members.
Result<> check_archive_index(std::string_view image, std::string_view index) {
  const auto big_endian_at = [&](uint64_t at) {
    uint64_t number = 0;
    for (uint64_t i = 0; i < 4; ++i) number = number << 8U | number_at<uint8_t>(index, at + i);
    return number;
  };
  const uint64_t count = big_endian_at(0);
  if (!holds(index, 4, count * 4))
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "its index is malformed");
  for (uint64_t item = 1; item <= count; ++item) {
    HITCH_TRY(part_of(image, big_endian_at(item * 4), member_header_size, "a member's header"));
  }
  return {};
}

}  // namespace

bool is_object(std::string_view image) {
  if (is_elf(image)) return !is_cubin(image);
  return number_at<uint16_t>(image, 0) == coff_x86_64 || is_big_coff(image);
}

Result<> check_object(std::string_view image) {
  return is_elf(image) ? check_elf(image) : check_coff(image);
}

bool is_archive(std::string_view image) {
  return image.starts_with(archive_magic);
}

Result<> check_archive(std::string_view image) {
  uint64_t at = archive_magic.size();
  do {
    HITCH_LET(header, part_of(image, at, member_header_size, "a member's header"));
    uint64_t size = 0;
    if (std::from_chars(&header[48], &header[58], size).ec != std::errc() ||
        !header.ends_with("`\n")) {
      return fail(CUHITCH_ERROR_INVALID_IMAGE, "the member at offset ", at, " has no header");
    }
    HITCH_LET(padded, part_of(image, at + member_header_size, size + (size % 2), "a member"));
    const std::string_view member = padded.substr(0, size);
    if (header.starts_with("/ ") && at == archive_magic.size()) {
      HITCH_TRY(check_archive_index(image, member));
    }
    // Other names that begin with a slash are tables too, unless a number follows.
    const bool is_table = header[0] == '/' && (header[1] < '0' || header[1] > '9');
    if (!is_table && (is_cubin(member) || is_object(member))) HITCH_TRY(check_object(member));
    at += member_header_size + padded.size();
  } while (at < image.size());
  return {};
}

}  // namespace hitch
