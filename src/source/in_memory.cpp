#include "source/in_memory.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "platform/paths.hpp"
#include "source/stand_ins.hpp"
#include "status/text.hpp"

namespace hitch::source {
namespace {

constexpr std::string_view cannot_continue =
    "#error this file has #include_next, so it and the headers that it includes must be saved as "
    "UTF-8 without a byte order mark\n";

// An absolute name can be mistaken for no other include.
std::string name_in_memory(const Unit& unit) {
  if (unit.is_stand_in) return concat(stand_in_prefix, unit.file.name);
  return platform::full_path(unit.file.name).value_or(unit.file.name);
}

std::string line_directive(std::string_view path) {
  std::string directive = "#line 1 \"";
  for (const char letter : path) {
    if (letter == '\\' || letter == '"') directive += '\\';
    directive += letter;
  }
  return directive + "\"\n";
}

// The units that NVRTC cannot find by the names that includes give them.
std::vector<bool> renamed_units(const Dependencies& dependencies, platform::System system) {
  const std::vector<Unit>& units = dependencies.units;
  // There, a header in memory does not find the files beside it.
  const bool moves_all = system == platform::System::windows && dependencies.needs_memory;
  std::vector<std::vector<std::size_t>> includers(units.size());
  std::vector<std::size_t> due;
  for (std::size_t index = 0; index < units.size(); ++index) {
    const Unit& unit = units[index];
    for (const Unit::Link& link : unit.links) includers[link.unit].push_back(index);
    if (unit.is_stand_in ? dependencies.shared_names.contains(unit.file.name)
                         : unit.needs_memory || moves_all) {
      due.push_back(index);
    }
  }
  std::vector<bool> is_renamed(units.size());
  while (!due.empty()) {
    const std::size_t index = due.back();
    due.pop_back();
    if (is_renamed[index]) continue;
    is_renamed[index] = true;
    due.insert(due.end(), includers[index].begin(), includers[index].end());
  }
  return is_renamed;
}

std::string relinked(std::string_view text, const Unit& unit, std::span<const Unit> units,
                     const std::vector<bool>& is_renamed) {
  std::string rewritten;
  std::size_t done = 0;
  for (const auto& [include, target] : unit.links) {
    if (!is_renamed[target]) continue;
    rewritten +=
        concat(text.substr(done, include.begin - done), "\"", name_in_memory(units[target]), "\"");
    // The lines after it keep their numbers.
    for (const char letter : text.substr(include.begin, include.end - include.begin)) {
      if (letter == '\n') rewritten += "\\\n";
    }
    done = include.end;
  }
  return rewritten.append(text.substr(done));
}

}  // namespace

Request with_files_in_memory(const Request& request, const Dependencies& dependencies,
                             platform::System system) {
  const std::span<const Unit> units = dependencies.units;
  const std::vector<bool> is_renamed = renamed_units(dependencies, system);
  Request moved = request;
  std::size_t next = 0;
  moved.source.text = relinked(moved.source.text, units[next++], units, is_renamed);
  for (SourceFile& header : moved.headers) {
    header.text = relinked(header.text, units[next++], units, is_renamed);
  }
  for (const auto& [include, target] : units[next++].links) {
    if (!is_renamed[target]) continue;
    std::ranges::replace(moved.options.pre_includes, include.name, name_in_memory(units[target]));
  }
  for (; next < units.size(); ++next) {
    const Unit& unit = units[next];
    if (!unit.is_stand_in && !is_renamed[next]) continue;
    std::string text = relinked(unit.file.text, unit, units, is_renamed);
    if (!unit.is_stand_in) {
      text = concat(line_directive(unit.file.name), unit.continues_search ? cannot_continue : text);
    }
    moved.headers.push_back({name_in_memory(unit), std::move(text)});
    if (unit.is_asked_for && !dependencies.shared_names.contains(unit.file.name)) {
      moved.headers.push_back({unit.file.name, concat("#include <", name_in_memory(unit), ">\n")});
    }
  }
  if (const auto& header = dependencies.driver_header;
      header && !dependencies.shared_names.contains("cuda.h")) {
    moved.headers.push_back(
        {"cuda.h", line_directive(header->name) + driver_header_for_device(header->text)});
  }
  return moved;
}

}  // namespace hitch::source
