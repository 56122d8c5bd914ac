#include "toolkit/symbols.hpp"

#include <elf.h>

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <vector>

namespace hitch::toolkit {
namespace {

#ifdef __aarch64__
constexpr int this_machine = EM_AARCH64;
#else
constexpr int this_machine = EM_X86_64;
#endif

class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& path)
      : path_(path), size_(std::filesystem::file_size(path)), file_(path, std::ios::binary) {
    if (!file_) refuse("cannot be read");
  }

  [[noreturn]] void refuse(const char* cause) const {
    throw std::runtime_error(path_.string() + " " + cause);
  }

  // Any number of sections or symbols may point at the same bytes, so reading has a limit.
  void count(std::uint64_t bytes) {
    constexpr std::uint64_t most_readings = 8;
    counted_ += bytes;
    if (counted_ / most_readings > size_) refuse("is damaged");
  }

  template <class Item>
  std::vector<Item> read(std::uint64_t offset, std::uint64_t bytes) {
    if (offset > size_ || bytes > size_ - offset) refuse("is cut short or damaged");
    count(bytes);
    std::vector<Item> items(bytes / sizeof(Item));
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(items.data()),
               static_cast<std::streamsize>(items.size() * sizeof(Item)));
    if (!file_) refuse("cannot be read");
    return items;
  }

 private:
  std::filesystem::path path_;
  std::uint64_t size_;
  std::ifstream file_;
  std::uint64_t counted_ = 0;
};

// Anything else could not stand in an assembler's source.
bool is_plain_name(const std::string& name) {
  constexpr auto letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  return !name.empty() && name.find_first_not_of(letters) == std::string::npos &&
         name.front() > '9' && name != "_init" && name != "_fini";
}

void read_section(ElfFile& file, const Elf64_Shdr& section, const Elf64_Shdr& strings,
                  Symbols& symbols) {
  std::vector<char> names = file.read<char>(strings.sh_offset, strings.sh_size);
  names.push_back('\0');
  const auto name = [&](std::uint64_t at) {
    std::string text = at < names.size() ? &names[at] : "";
    file.count(text.size());
    return text;
  };
  if (section.sh_type == SHT_DYNAMIC) {
    for (const Elf64_Dyn& entry : file.read<Elf64_Dyn>(section.sh_offset, section.sh_size)) {
      if (entry.d_tag == DT_SONAME) symbols.soname = name(entry.d_un.d_val);
    }
    return;
  }
  for (const Elf64_Sym& symbol : file.read<Elf64_Sym>(section.sh_offset, section.sh_size)) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    if (std::string function = name(symbol.st_name); is_plain_name(function))
      symbols.functions.insert(std::move(function));
  }
}

}  // namespace

Symbols read_symbols(const std::filesystem::path& path) {
  ElfFile file(path);
  const Elf64_Ehdr head = file.read<Elf64_Ehdr>(0, sizeof head).front();
  if (std::string_view(reinterpret_cast<const char*>(head.e_ident), SELFMAG) != ELFMAG)
    file.refuse("is not a shared library");
  if (head.e_machine != this_machine) file.refuse("is built for another processor");
  const auto sections = file.read<Elf64_Shdr>(head.e_shoff, head.e_shnum * sizeof(Elf64_Shdr));
  Symbols symbols;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM && section.sh_type != SHT_DYNAMIC) continue;
    if (section.sh_link >= sections.size()) file.refuse("is damaged");
    read_section(file, section, sections[section.sh_link], symbols);
  }
  if (symbols.soname.empty() || symbols.functions.empty()) file.refuse("is not a shared library");
  return symbols;
}

}  // namespace hitch::toolkit
