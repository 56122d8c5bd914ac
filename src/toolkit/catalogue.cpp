#include "toolkit/catalogue.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <iterator>

namespace hitch::toolkit {
namespace {

struct ResultPattern {
  Component component;
  const char* pattern;
  jump_result result;
};

#include "toolkit_tables.inc"

}  // namespace

std::vector<Described> described(Component component, int release) {
  std::vector<Described> found;
  std::ranges::copy_if(described_rows, std::back_inserter(found), [&](const Described& row) {
    return row.component == component && row.first <= release && release <= row.last;
  });
  return found;
}

std::vector<Described> exports_of(std::optional<Component> component) {
  std::vector<Described> found;
  std::ranges::copy_if(export_rows, std::back_inserter(found), [&](const Described& row) {
    return row.component == component.value_or(Component{});
  });
  return found;
}

jump_result result_of(Component component, const std::string& symbol) {
  for (const ResultPattern& row : result_patterns) {
    if (row.component == component && fnmatch(row.pattern, symbol.c_str(), 0) == 0)
      return row.result;
  }
  return gives_status;
}

const Codes* codes_of(Component component, int major) {
  const Codes* found = nullptr;
  for (const Codes& row : code_rows) {
    if (row.component == component && (row.major == 0 || row.major == major)) found = &row;
  }
  return found;
}

std::span<const File> files() {
  return file_rows;
}

std::string_view file(std::string_view path) {
  return std::ranges::find(file_rows, path, &File::path)->text;
}

std::string usual_soname(Component component, int cuda_major) {
  std::string soname;
  for (const LibraryFileName& row : library_file_names) {
    if (row.component != component || std::string_view(row.name).ends_with(".dll")) continue;
    if (soname.empty() || row.cuda_major == cuda_major) soname = row.name;
  }
  return soname;
}

}  // namespace hitch::toolkit
