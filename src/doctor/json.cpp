#include <cuhitch/library.h>

#include "discovery/library_name.hpp"
#include "doctor/report.hpp"
#include "status/text.hpp"

namespace hitch::doctor {
namespace {

struct Member {
  std::string_view key;
  std::string json;
};

std::string json_text(std::string_view bytes) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string json = "\"";
  for (const char letter : valid_utf8(bytes)) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ') {
      json += concat("\\u00", hex.substr(code / 16, 1), hex.substr(code % 16, 1));
      continue;
    }
    if (letter == '"' || letter == '\\') json += '\\';
    json += letter;
  }
  return json + '"';
}

std::string quoted_or_null(std::string_view bytes) {
  return bytes.empty() ? "null" : json_text(bytes);
}

std::string boolean(bool value) {
  return value ? "true" : "false";
}

// A quoted text holds no line break, so every one that an item has is layout.
std::string enclosed(char open, const std::vector<std::string>& items, char close) {
  std::string json(1, open);
  for (const std::string& item : items) {
    json += &item == &items.front() ? "\n  " : ",\n  ";
    for (const char letter : item) json.append(1, letter).append(letter == '\n' ? 2 : 0, ' ');
  }
  return json.append(items.empty() ? "" : "\n") + close;
}

std::string object(const std::vector<Member>& members) {
  std::vector<std::string> items;
  items.reserve(members.size());
  for (const Member& member : members)
    items.push_back(concat(json_text(member.key), ": ", member.json));
  return enclosed('{', items, '}');
}

template <class Item, class Convert>
std::string array(const std::vector<Item>& values, const Convert& convert) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const Item& value : values) items.push_back(convert(value));
  return enclosed('[', items, ']');
}

std::string version_json(Version version) {
  return version == Version{} ? "null" : json_text(to_string(version));
}

std::string header_sets_json(const Examination& found) {
  std::vector<Member> members;
  for (std::size_t index = 0; index < found.includes.size(); ++index) {
    const discovery::FoundSet set = found.headers.sets[index].value_or(discovery::FoundSet{});
    members.push_back({discovery::header_set_rows[index].name,
                       object({{"path", quoted_or_null(set.folder)},
                               {"version", version_json(set.release)},
                               {"reason", quoted_or_null(set.reason)},
                               {"result", json_text(found.includes[index].outcome_name())}})});
  }
  return object(members);
}

std::string library_json(const Library& library, const Examination& found) {
  const discovery::Finding loaded =
      library.in_use() != nullptr ? *library.in_use() : discovery::Finding{};
  const auto candidate_json = [&](const discovery::Verdict& verdict) {
    const Candidate& candidate = verdict.finding.candidate;
    return object({{"path", json_text(candidate.path)},
                   {"source", json_text(candidate.source)},
                   {"version", version_json(candidate.version)},
                   {"chosen", boolean(is_chosen(verdict, library))},
                   {"reason", json_text(verdict.reason)}});
  };
  std::vector<Member> members{{"loaded", boolean(library.loaded.has_value())},
                              {"path", quoted_or_null(loaded.candidate.path)},
                              {"version", version_json(loaded.candidate.version)},
                              {"candidates", array(library.search.verdicts, candidate_json)}};
  if (library.search.component == Component::driver) {
    members.push_back({"release", quoted_or_null(loaded.release)});
    members.push_back(
        {"kernel_module_release", quoted_or_null(library.search.needs.kernel_release)});
  } else if (library.search.component == Component::nvrtc) {
    members.push_back({"builtins", quoted_or_null(loaded.candidate.builtins_path)});
    members.push_back({"include_dirs", array(found.headers.folders, json_text)});
    members.push_back({"header_sets", header_sets_json(found)});
  } else if (!row_of(library.search.component).is_core) {
    const int major =
        library.in_use() != nullptr ? discovery::cuda_version_of(loaded.candidate).major : 0;
    members.push_back({"cuda_major", major != 0 ? concat(major) : "null"});
  }
  return object(members);
}

std::string device_json(const cuhitch_device_info& device) {
  return object({{"index", concat(device.index)},
                 {"name", json_text(device.name)},
                 {"arch", json_text(concat("sm_", capability_of(device)))},
                 {"total_memory", concat(device.total_memory)}});
}

std::string check_json(std::string_view name, const Check& check) {
  return object({{"name", json_text(name)},
                 {"result", json_text(check.outcome_name())},
                 {"detail", json_text(check.detail)}});
}

std::string problem_json(const Problem& problem) {
  return object({{"code", json_text(problem.code)},
                 {"message", json_text(problem.message)},
                 {"advice", json_text(problem.advice)}});
}

}  // namespace

std::string to_json(const Report& report) {
  const Examination& found = report.found;
  const std::vector checks{check_json("compile", found.compile),
                           check_json("launch", found.launch)};
  std::vector<Member> members{{"schema", "1"},
                              {"cuhitch", json_text(cuhitch_version())},
                              {"passed", boolean(report.passed)}};
  std::vector<Member> others;
  for (const LibraryRow& row : library_rows) {
    (row.is_core ? members : others)
        .push_back({row.name, library_json(found.library(row.component), found)});
  }
  if (!others.empty()) members.push_back({"libraries", object(others)});
  members.insert(members.end(), {{"devices", array(found.devices, device_json)},
                                 {"checks", enclosed('[', checks, ']')},
                                 {"unmet_requirements", array(report.unmet, json_text)},
                                 {"notes", array(report.notes, json_text)},
                                 {"problems", array(report.problems, problem_json)}});
  return object(members) + "\n";
}

}  // namespace hitch::doctor
