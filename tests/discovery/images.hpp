// The smallest files that pass for libraries, and a loader cache. None can be loaded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "platform/system.hpp"

namespace images {

using hitch::platform::Processor;

inline void put(std::string& bytes, std::size_t offset, unsigned size, std::uint64_t value) {
  for (unsigned index = 0; index < size; ++index) {
    bytes.at(offset + index) = static_cast<char>(value >> (8 * index));
  }
}

inline constexpr std::size_t elf_dynamic_offset = 176;

inline std::string elf(const std::string& soname, Processor processor = Processor::x86_64,
                       const std::string& run_path = "", const std::string& needed = "") {
  constexpr std::size_t strings = 256;
  std::string bytes = std::string("\177ELF\2\1\1").append(strings - 7, '\0');
  bytes += soname + '\0' + run_path + '\0' + needed + (needed.empty() ? "" : std::string(1, '\0'));
  put(bytes, 16, 2, 3);  // a shared object
  put(bytes, 18, 2, processor == Processor::x86_64 ? 62 : 183);
  put(bytes, 32, 8, 64);  // the table of segments: where, how wide, how many
  put(bytes, 54, 2, 56);
  put(bytes, 56, 2, 2);
  put(bytes, 64, 4, 1);  // PT_LOAD
  put(bytes, 96, 8, bytes.size());
  put(bytes, 120, 4, 2);  // PT_DYNAMIC
  put(bytes, 128, 8, elf_dynamic_offset);
  put(bytes, 152, 8, strings - elf_dynamic_offset);
  put(bytes, 176, 8, 5);  // DT_STRTAB
  put(bytes, 184, 8, strings);
  put(bytes, 192, 8, 14);  // DT_SONAME
  put(bytes, 208, 8, 29);  // DT_RUNPATH
  put(bytes, 216, 8, soname.size() + 1);
  put(bytes, 224, 8, needed.empty() ? 0 : 1);  // DT_NEEDED
  put(bytes, 232, 8, soname.size() + run_path.size() + 2);
  return bytes;
}

inline std::string pe(std::uint16_t machine = 0x8664) {
  std::string bytes = std::string("MZ").append(254, '\0');
  put(bytes, 60, 4, 64);
  bytes.replace(64, 2, "PE");
  put(bytes, 68, 2, machine);
  put(bytes, 70, 2, 1);       // one section
  put(bytes, 86, 2, 0x2000);  // a DLL
  put(bytes, 104, 4, 128);    // the section's size and offset
  put(bytes, 108, 4, 128);
  return bytes;
}

inline std::string pe_that_imports(const std::string& name) {
  constexpr std::size_t optional_size = 240;
  constexpr std::size_t section = 88 + optional_size;
  constexpr std::size_t address = 4096;
  std::string bytes = pe().substr(0, 88).append(512 - 88 + 40, '\0') + name + '\0';
  put(bytes, 84, 2, optional_size);
  put(bytes, 88 + 120, 4, address);  // the table of imports
  put(bytes, section + 12, 4, address);
  put(bytes, section + 16, 4, bytes.size() - 512);
  put(bytes, section + 20, 4, 512);
  put(bytes, 512 + 12, 4, address + 40);
  return bytes;
}

inline std::string loader_cache(const std::vector<std::string>& paths, bool is_old = false) {
  const std::size_t header = is_old ? 16 : 48;
  const std::size_t entry = is_old ? 12 : 24;
  std::string bytes = is_old ? "ld.so-1.7.0" : "glibc-ld.so.cache1.1";
  bytes.resize(header + (entry * paths.size()));
  put(bytes, is_old ? 12 : 20, 4, paths.size());
  const std::size_t base = is_old ? bytes.size() : 0;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const std::size_t at = header + (index * entry);
    put(bytes, at + 4, 4, bytes.size() - base + paths[index].rfind('/') + 1);
    put(bytes, at + 8, 4, bytes.size() - base);
    bytes += paths[index] + '\0';
  }
  return bytes;
}

}  // namespace images
