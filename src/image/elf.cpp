#include "image/elf.hpp"

#include <algorithm>
#include <map>

#include "image/bytes.hpp"

namespace hitch {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

constexpr uint64_t header_size = 64;
constexpr uint64_t section_header_size = 64;
constexpr uint64_t segment_header_size = 56;
constexpr uint64_t symbol_size = 24;
constexpr uint16_t cuda_machine = 190;
constexpr uint16_t relocatable_file = 1;
constexpr uint64_t most_readings = 8;

enum SectionType : uint32_t {
  unused_section = 0,
  symbol_table = 2,
  string_table = 3,
  no_bits = 8,
  cuda_info = 0x70000000,
};
constexpr uint64_t writable_flag = 1;

struct Section {
  uint32_t type = unused_section;
  uint32_t name_offset = 0;
  uint32_t link = 0;
  std::string_view bytes;
};

struct Elf {
  std::vector<Section> sections;
  std::string_view section_names;
  bool is_relocatable = false;
  // Any number of symbols may point at one long name, so reading has a limit, in bytes.
  uint64_t room = 0;
};

// NVIDIA has types of its own for global, shared and local variables, which have a size but no
// bytes in the file. New ones keep appearing, and all are writable.
bool has_bytes(uint32_t type, uint64_t flags) {
  if (type == unused_section || type == no_bits) return false;
  return type <= cuda_info || (flags & writable_flag) == 0;
}

Result<Section> read_section(std::string_view image, std::string_view header) {
  Section section;
  section.name_offset = number_at<uint32_t>(header, 0);
  section.type = number_at<uint32_t>(header, 4);
  section.link = number_at<uint32_t>(header, 40);
  if (!has_bytes(section.type, number_at<uint64_t>(header, 8))) return section;
  HITCH_LET(bytes, part_of(image, number_at<uint64_t>(header, 24), number_at<uint64_t>(header, 32),
                           "a section"));
  section.bytes = bytes;
  return section;
}

Result<> check_segments(std::string_view image) {
  const uint64_t count = number_at<uint16_t>(image, 56);
  if (count == 0) return {};
  if (number_at<uint16_t>(image, 54) != segment_header_size) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "its table of segments is malformed");
  }
  HITCH_LET(table, part_of(image, number_at<uint64_t>(image, 32), count * segment_header_size,
                           "the table of segments"));
  for (uint64_t at = 0; at < table.size(); at += segment_header_size) {
    const auto size = number_at<uint64_t>(table, at + 32);
    if (size != 0) HITCH_TRY(part_of(image, number_at<uint64_t>(table, at + 8), size, "a segment"));
  }
  return {};
}

Result<Elf> read_elf(std::string_view image) {
  HITCH_TRY(part_of(image, 0, header_size, "the header"));
  if (image[4] != 2 || image[5] != 1) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "it is not 64-bit and little-endian");
  }
  const auto start = number_at<uint64_t>(image, 40);
  HITCH_LET(first, part_of(image, start, section_header_size, "the table of sections"));
  // A count or an index too large for the header stands in the first section.
  uint64_t count = number_at<uint16_t>(image, 60);
  if (count == 0) count = number_at<uint32_t>(first, 32);
  uint64_t names_index = number_at<uint16_t>(image, 62);
  if (names_index == 0xffff) names_index = number_at<uint32_t>(first, 40);
  if (start < header_size || number_at<uint16_t>(image, 58) != section_header_size ||
      names_index >= count) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "its table of sections is malformed");
  }
  HITCH_LET(table, part_of(image, start, count * section_header_size, "the table of sections"));
  HITCH_TRY(check_segments(image));

  Elf elf;
  elf.is_relocatable = is_relocatable(image);
  elf.room = most_readings * image.size();
  for (uint64_t at = 0; at < table.size(); at += section_header_size) {
    HITCH_LET(section, read_section(image, table.substr(at, section_header_size)));
    elf.sections.push_back(section);
  }
  // The table comes last, so this shows a copy that stopped early in a file of the full size.
  if (names_index != 0 && elf.sections[names_index].type != string_table) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "its sections have no table of names");
  }
  elf.section_names = elf.sections[names_index].bytes;
  return elf;
}

Result<std::string_view> within_limit(Elf& elf, std::string_view bytes) {
  if (bytes.size() > elf.room) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "its names or its sections run into each other");
  }
  elf.room -= bytes.size();
  return bytes;
}

Result<std::string_view> name_at(Elf& elf, std::string_view names, uint32_t offset) {
  const std::size_t end = names.find('\0', offset);
  if (end == std::string_view::npos) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "a name lies outside its table");
  }
  return within_limit(elf, names.substr(offset, end - offset));
}

// A kernel's records are a format, an attribute and 16 bits: a value, or the size of what follows.
enum Record : uint8_t {
  sized_format = 4,
  parameter_record = 0x17,
  parameter_bytes_record = 0x19,
  large_parameter_record = 0x45,
};

// NVIDIA does not document the records, so they count only if they add up.
bool adds_up(const Signature& signature, uint32_t total) {
  uint64_t end = 0;
  for (const Parameter& parameter : signature) {
    if (parameter.size == 0 || parameter.offset < end) return false;
    end = uint64_t{parameter.offset} + parameter.size;
  }
  return end == total;
}

std::optional<Signature> read_parameter_records(std::string_view records) {
  Signature signature;
  uint32_t total = 0;
  for (uint64_t at = 0; holds(records, at, 4);) {
    const auto attribute = number_at<uint8_t>(records, at + 1);
    const auto value = number_at<uint16_t>(records, at + 2);
    if (attribute == parameter_bytes_record) total = value;
    if (attribute == parameter_record || attribute == large_parameter_record) {
      const std::size_t index = number_at<uint16_t>(records, at + 8);
      if (index >= records.size() / 16) return std::nullopt;
      const auto bits = number_at<uint32_t>(records, at + 12);
      signature.resize(std::max(signature.size(), index + 1));
      signature[index].offset = number_at<uint16_t>(records, at + 10);
      signature[index].size = attribute == parameter_record ? bits >> 18U : bits & 0xffffU;
    }
    at += 4 + (number_at<uint8_t>(records, at) == sized_format ? value : 0);
  }
  if (!adds_up(signature, total)) return std::nullopt;
  return signature;
}

using RecordsByKernel = std::map<std::string_view, std::string_view>;

Result<RecordsByKernel> find_records(Elf& elf) {
  constexpr std::string_view prefix = ".nv.info.";
  RecordsByKernel records;
  for (const Section& section : elf.sections) {
    HITCH_LET(name, name_at(elf, elf.section_names, section.name_offset));
    if (name.starts_with(prefix)) records[name.substr(prefix.size())] = section.bytes;
  }
  return records;
}

enum class SymbolRole : uint8_t { other, kernel, global, undefined };

SymbolRole role_of(std::string_view symbol) {
  constexpr unsigned object = 1;
  constexpr unsigned function = 2;
  constexpr unsigned cuda_object = 13;
  constexpr unsigned global_binding = 1;
  constexpr unsigned entry_flag = 0x10;
  constexpr unsigned shared_flag = 0x40;
  const unsigned type = number_at<uint8_t>(symbol, 4) & 0xfU;
  if (number_at<uint16_t>(symbol, 6) == 0) {
    // Weak symbols and dynamic shared memory need no definition.
    const bool is_needed = number_at<uint8_t>(symbol, 4) >> 4U == global_binding &&
                           (number_at<uint8_t>(symbol, 5) & shared_flag) == 0;
    return is_needed ? SymbolRole::undefined : SymbolRole::other;
  }
  if (type == object || type == cuda_object) return SymbolRole::global;
  const bool is_entry = (number_at<uint8_t>(symbol, 5) & entry_flag) != 0;
  return type == function && is_entry ? SymbolRole::kernel : SymbolRole::other;
}

bool may_be_the_drivers(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name.starts_with("__") ||
         name.starts_with("cuda") || name.starts_with('.');
}

Result<> read_symbols(Elf& elf, const Section& table, Contents& contents) {
  if (table.link >= elf.sections.size()) {
    return fail(CUHITCH_ERROR_INVALID_IMAGE, "its symbols have no table of names");
  }
  HITCH_LET(records, find_records(elf));
  for (uint64_t at = 0; holds(table.bytes, at, symbol_size); at += symbol_size) {
    const std::string_view symbol = table.bytes.substr(at, symbol_size);
    HITCH_LET(name, name_at(elf, elf.sections[table.link].bytes, number_at<uint32_t>(symbol, 0)));
    const SymbolRole role = role_of(symbol);
    if (role == SymbolRole::global) contents.globals.emplace_back(name);
    if (role == SymbolRole::undefined && elf.is_relocatable && !may_be_the_drivers(name)) {
      contents.unresolved.emplace_back(name);
    }
    if (role == SymbolRole::undefined && elf.is_relocatable && is_of_device_runtime(name)) {
      contents.needs_device_runtime = true;
    }
    if (role != SymbolRole::kernel) continue;
    contents.binary_kernels.push_back({std::string(name), std::nullopt});
    if (const auto found = records.find(name); found != records.end()) {
      HITCH_LET(bytes, within_limit(elf, found->second));
      contents.binary_kernels.back().signature = read_parameter_records(bytes);
    }
  }
  return {};
}

}  // namespace

bool is_elf(std::string_view image) {
  return image.starts_with("\177ELF");
}

bool is_cubin(std::string_view image) {
  return is_elf(image) && number_at<uint16_t>(image, 18) == cuda_machine;
}

bool is_relocatable(std::string_view cubin) {
  return number_at<uint16_t>(cubin, 16) == relocatable_file;
}

Result<> check_elf(std::string_view image) {
  HITCH_TRY(read_elf(image));
  return {};
}

Result<> read_cubin(std::string_view image, Contents& contents) {
  HITCH_LET(elf, read_elf(image));
  const auto table = std::ranges::find(elf.sections, symbol_table, &Section::type);
  return table != elf.sections.end() ? read_symbols(elf, *table, contents) : Result<>();
}

}  // namespace hitch
