#include "discovery/library_file.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "discovery/scanning.hpp"
#include "platform/files.hpp"
#include "status/text.hpp"

namespace hitch::discovery {
namespace {

using platform::Processor;

constexpr std::string_view elf_magic = "\177ELF";
constexpr std::size_t elf_header_size = 64;
constexpr std::size_t elf_segment_size = 56;
constexpr std::size_t elf_entry_size = 16;
constexpr std::size_t most_needed = 64;
constexpr std::size_t longest_table = std::size_t{64} * 1024;

enum : std::uint64_t { pt_load = 1, pt_dynamic = 2, pt_gnu_stack = 0x6474e551 };
enum : std::uint64_t {
  dt_null = 0,
  dt_needed = 1,
  dt_strtab = 5,
  dt_soname = 14,
  dt_rpath = 15,
  dt_runpath = 29,
  dt_flags_1 = 0x6ffffffb,
};
constexpr std::uint64_t df_1_pie = 0x08000000;

struct Segment {
  std::uint64_t type;
  std::uint64_t offset;
  std::uint64_t address;
  std::uint64_t size;
};

LibraryFile flawed(Flaw::Kind kind, std::string reason) {
  return {{kind, std::move(reason)}, {}, {}, {}};
}

LibraryFile broken(std::string reason) {
  return flawed(Flaw::Kind::broken, std::move(reason));
}

LibraryFile truncated(const Image& image) {
  return flawed(Flaw::Kind::dangerous, concat("the file is truncated, at ", image.size, " bytes"));
}

LibraryFile other_processor(Processor processor) {
  return flawed(Flaw::Kind::foreign, concat("it is built for another processor than ",
                                            processor == Processor::x86_64 ? "x86-64" : "aarch64"));
}

LibraryFile not_a_library(std::string_view start) {
  if (start.empty()) return broken("the file is empty");
  if (start.starts_with("version https:")) return broken("it is a Git LFS pointer, not a library");
  if (start.starts_with(elf_magic) || start.starts_with("MZ")) {
    return flawed(Flaw::Kind::foreign, "it is built for another operating system");
  }
  return broken("the file is not a library");
}

bool fits(const Image& image, std::uint64_t offset, std::uint64_t size) {
  return offset <= image.size && size <= image.size - offset;
}

std::optional<std::string> read_table(const Image& image, std::uint64_t offset,
                                      std::uint64_t size) {
  if (size > longest_table || !fits(image, offset, size)) return std::nullopt;
  std::string bytes = image.read(offset, size);
  if (bytes.size() != size) return std::nullopt;
  return bytes;
}

std::vector<Segment> parse_segments(std::string_view table) {
  std::vector<Segment> segments;
  for (std::size_t at = 0; at < table.size(); at += elf_segment_size) {
    segments.push_back({field(table, at, 4), field(table, at + 8, 8), field(table, at + 16, 8),
                        field(table, at + 32, 8)});
  }
  return segments;
}

std::optional<std::uint64_t> dynamic_value(std::string_view entries, std::uint64_t tag) {
  for (std::size_t at = 0; field(entries, at, 8) != dt_null; at += elf_entry_size) {
    if (field(entries, at, 8) == tag) return field(entries, at + 8, 8);
  }
  return std::nullopt;
}

std::string bytes_at_address(const Image& image, const std::vector<Segment>& segments,
                             std::uint64_t address, std::size_t size) {
  for (const Segment& segment : segments) {
    if (segment.type == pt_load && address >= segment.address &&
        address - segment.address < segment.size) {
      return image.read(segment.offset + (address - segment.address), size);
    }
  }
  return {};
}

std::string text_at_address(const Image& image, const std::vector<Segment>& segments,
                            std::uint64_t address) {
  return std::string(terminated_text(bytes_at_address(image, segments, address, 1024), 0));
}

LibraryFile inspect_dynamic_section(const Image& image, const std::vector<Segment>& segments,
                                    bool is_program) {
  const auto dynamic = std::ranges::find(segments, pt_dynamic, &Segment::type);
  if (dynamic == segments.end()) return broken("the file is not a shared library");
  const std::string entries = read_table(image, dynamic->offset, dynamic->size).value_or("");
  const auto strings = dynamic_value(entries, dt_strtab);
  if (!strings) {
    return flawed(Flaw::Kind::dangerous, "the file is damaged: its dynamic section is blank");
  }
  if (!is_program && (dynamic_value(entries, dt_flags_1).value_or(0) & df_1_pie) != 0) {
    return broken("it is a program, not a library");
  }
  const auto text_of = [&](std::uint64_t tag) {
    const auto offset = dynamic_value(entries, tag);
    return offset ? text_at_address(image, segments, *strings + *offset) : std::string();
  };
  LibraryFile file{{}, text_of(dt_soname), concat(text_of(dt_rpath), ":", text_of(dt_runpath)), {}};
  for (std::size_t at = 0; field(entries, at, 8) != dt_null && file.needed.size() < most_needed;
       at += elf_entry_size) {
    if (field(entries, at, 8) != dt_needed) continue;
    file.needed.push_back(text_at_address(image, segments, *strings + field(entries, at + 8, 8)));
  }
  return file;
}

std::vector<std::string> imported_names(const Image& image, std::string_view optional_header,
                                        const std::vector<Segment>& sections) {
  constexpr std::size_t imports_field = 120;
  constexpr std::size_t import_size = 20;
  std::vector<std::string> names;
  const std::uint64_t address = field(optional_header, imports_field, 4);
  const std::string table =
      address != 0 ? bytes_at_address(image, sections, address, most_needed * import_size) : "";
  for (std::size_t at = 0; field(table, at + 12, 4) != 0; at += import_size) {
    names.push_back(text_at_address(image, sections, field(table, at + 12, 4)));
  }
  return names;
}

LibraryFile unreadable(const std::error_code& error) {
  if (error == std::errc::is_a_directory) return broken("it is a folder, not a library file");
  if (error == std::errc::not_supported) {
    return flawed(Flaw::Kind::dangerous, "it is not a regular file");
  }
  if (error == std::errc::no_such_file_or_directory) {
    return broken("the file does not exist, or is a link to one that does not");
  }
  if (error == std::errc::too_many_symbolic_link_levels) return broken("it is a link in a loop");
  return broken("the file cannot be read: " + error.message());
}

}  // namespace

LibraryFile inspect_elf(const Image& image, Processor processor, bool is_program) {
  const std::string header = image.read(0, elf_header_size);
  if (!header.starts_with(elf_magic)) return not_a_library(header);
  if (header.size() < elf_header_size) return truncated(image);
  if (field(header, 4, 1) != 2) return flawed(Flaw::Kind::foreign, "it is a 32-bit library");
  const bool is_little_endian = field(header, 5, 1) == 1;
  if (!is_little_endian || field(header, 18, 2) != (processor == Processor::x86_64 ? 62 : 183)) {
    return other_processor(processor);
  }
  const bool is_shared_object = field(header, 16, 2) == 3;
  if (!(is_shared_object || is_program) || field(header, 54, 2) != elf_segment_size) {
    return broken("the file is not a shared library");
  }
  const auto table =
      read_table(image, field(header, 32, 8), field(header, 56, 2) * elf_segment_size);
  if (!table) return truncated(image);
  const std::vector<Segment> segments = parse_segments(*table);
  for (const Segment& segment : segments) {
    if (segment.type == pt_load && !fits(image, segment.offset, segment.size)) {
      return truncated(image);
    }
  }
  LibraryFile file = inspect_dynamic_section(image, segments, is_program);
  const auto stack = std::ranges::find(segments, pt_gnu_stack, &Segment::type);
  const auto flags_at = ((stack - segments.begin()) * elf_segment_size) + 4;
  file.wants_executable_stack = stack != segments.end() && field(*table, flags_at, 4) % 2 != 0;
  return file;
}

LibraryFile inspect_pe(const Image& image, Processor processor) {
  constexpr std::size_t header_size = 24;
  constexpr std::size_t section_size = 40;
  constexpr std::uint64_t i386_machine = 0x14c;
  constexpr std::uint64_t dll_flag = 0x2000;

  const std::string start = image.read(0, 64);
  if (!start.starts_with("MZ")) return not_a_library(start);
  const std::uint64_t header_offset = field(start, 60, 4);
  const auto header = read_table(image, header_offset, header_size);
  if (start.size() < 64 || !header) return truncated(image);
  if (!header->starts_with(std::string_view("PE\0\0", 4))) return broken("the file is not a DLL");
  const std::uint64_t machine = field(*header, 4, 2);
  if (machine == i386_machine) return flawed(Flaw::Kind::foreign, "it is a 32-bit library");
  if (machine != (processor == Processor::x86_64 ? 0x8664 : 0xaa64)) {
    return other_processor(processor);
  }
  if ((field(*header, 22, 2) & dll_flag) == 0) return broken("it is a program, not a library");
  const auto sections = read_table(image, header_offset + header_size + field(*header, 20, 2),
                                   field(*header, 6, 2) * section_size);
  if (!sections) return truncated(image);
  std::vector<Segment> segments;
  for (std::size_t at = 0; at < sections->size(); at += section_size) {
    segments.push_back({pt_load, field(*sections, at + 20, 4), field(*sections, at + 12, 4),
                        field(*sections, at + 16, 4)});
    if (!fits(image, segments.back().offset, segments.back().size)) return truncated(image);
  }
  const std::string optional_header =
      image.read(header_offset + header_size, field(*header, 20, 2));
  return {{}, {}, {}, imported_names(image, optional_header, segments)};
}

LibraryFile inspect_library(const std::string& path, const Machine& machine, bool is_program) {
  std::error_code error;
  const auto file = platform::InputFile::open(path, error);
  if (!file) return unreadable(error);
  const Image image{file->status().size, [&](std::uint64_t offset, std::size_t size) {
                      std::string bytes(size, '\0');
                      bytes.resize(file->read_at(offset, bytes.data(), size, error));
                      return bytes;
                    }};
  return machine.is_windows() ? inspect_pe(image, machine.processor)
                              : inspect_elf(image, machine.processor, is_program);
}

}  // namespace hitch::discovery
