#include "compiler/advice.hpp"

#include <algorithm>
#include <array>

#include "discovery/scanning.hpp"
#include "source/includes.hpp"
#include "source/lexer.hpp"
#include "source/source_text.hpp"
#include "source/stand_ins.hpp"
#include "status/text.hpp"

namespace hitch::compiler {
namespace {

using discovery::contains;
using discovery::header_set_rows;
using discovery::Headers;

constexpr std::string_view device_code_only =
    "NVRTC compiles device code only, so keep only the device code in this source, or put the rest "
    "under #ifndef __CUDACC_RTC__";

constexpr std::string_view relocatable_code =
    "a kernel that launches another, or calls the runtime, needs the option -rdc=true";

struct Sign {
  std::string_view in_log;
  std::string_view advice;
};

// The first match counts.
constexpr auto signs = std::to_array<Sign>({
    {"are not allowed in JIT mode", device_code_only},
    {"device-side kernel launch could not be processed", relocatable_code},
    {"Unresolved extern function 'cuda", relocatable_code},
    {"Unresolved extern function '__cudaCDP", relocatable_code},
    {"'tcgen05", "that instruction needs the architecture sm_100a, or a later one of its kind"},
    {"'wgmma", "that instruction needs the architecture sm_90a"},
});

constexpr std::string_view rest_of_thrust =
    "; most of Thrust needs the host's library, so use what <cuda/std/...> has of the same name, "
    "such as <cuda/std/functional> and <cuda/std/utility>, or CUB's block and warp algorithms, or "
    "compile this file with nvcc and load its fatbinary";

// NVRTC calls it an unrecognized token, and shows a line that looks right.
std::string advice_on_foreign_letters(std::string_view source) {
  source::Lexer lexer(source);
  for (source::Token token = lexer.next(); token.kind != source::Token::Kind::end;
       token = lexer.next()) {
    if (token.kind != source::Token::Kind::word || source::is_ascii(token.text)) continue;
    const auto before = source.substr(0, lexer.offset_of(&token.text.front()));
    return concat("; line ", 1 + std::ranges::count(before, '\n'),
                  " has a character that is not ASCII, such as a no-break space or a curly quote "
                  "from a web page, so type it again");
  }
  return {};
}

// What stands between `opening` and the next `closing`.
std::string_view enclosed(std::string_view log, std::string_view opening, char closing) {
  const std::size_t at = log.find(opening);
  if (at == std::string_view::npos) return {};
  log.remove_prefix(at + opening.size());
  return log.substr(0, log.find(closing));
}

std::string advice_on_header(std::string_view name, std::string_view log, Version nvrtc,
                             const Headers& headers) {
  const discovery::HeaderSets needed = discovery::sets_needed_by(name);
  const auto is_asking = [&](const std::string& folder) { return log.starts_with(folder); };
  if (needed.none() && std::ranges::any_of(headers.folders, is_asking)) {
    return concat("; one of CUDA's headers needs the host's ", name,
                  ", so NVRTC cannot compile it in this release");
  }
  const discovery::HeaderSets lacking = needed & ~headers.found();
  if (lacking.none()) {
    return needed.any()
               ? concat("; CUDA's headers here have no ", name, ", so it may need a newer release")
               : "";
  }
  std::string titles;
  for (std::size_t set = 0; set < lacking.size(); ++set) {
    if (lacking[set]) titles += concat(titles.empty() ? "" : " and ", header_set_rows[set].title);
  }
  return concat(
      "; ", name, " needs ", titles, ", and none were found for CUDA ", nvrtc.major,
      ": set CUDA_HOME to a toolkit, or run: ", discovery::command_to_install(lacking, nvrtc));
}

// The assembler names the target that it had, and not the one that would do.
std::string advice_on_variant(std::string_view log) {
  const std::string_view target = enclosed(log, "not supported on .target 'sm_", '\'');
  const bool has_variants = target.size() == 3 || target == "90";
  if (!has_variants || target.ends_with('a') || target.ends_with('f')) return {};
  return concat("; if this GPU has that instruction, it needs the architecture sm_", target, "a");
}

std::string advice_on_cause(std::string_view log, const Request& request, Version nvrtc,
                            const Headers& headers) {
  if (contains(log, "unrecognized token")) return advice_on_foreign_letters(request.source.text);
  const std::string_view first_error = log.substr(0, log.find('\n', log.find("error")));
  if (contains(first_error, "thrust/") &&
      (discovery::sets_needed_by("thrust/") & ~headers.found()).none()) {
    return std::string(rest_of_thrust);
  }
  const std::string_view missing = enclosed(log, "open source file \"", '"');
  if (!missing.empty()) return advice_on_header(missing, log, nvrtc, headers);
  for (const Sign& sign : signs) {
    if (contains(log, sign.in_log)) return concat("; ", sign.advice);
  }
  if (contains(log, "is undefined") || contains(log, "\"std\" has no member")) {
    for (const source::Include& include : source::scan_includes(request.source.text).includes) {
      if (!source::is_host_header(include.name)) continue;
      return concat("; ", include.name,
                    " is for the host, and declares nothing here: ", device_code_only);
    }
  }
  return advice_on_variant(log);
}

std::string advice_on_releases(std::string_view log, Version nvrtc, const Headers& headers) {
  for (const auto& set : headers.sets) {
    if (!set || set->release.minor < 0 || set->release == nvrtc || !contains(log, set->folder)) {
      continue;
    }
    return concat("; the headers in ", set->folder, " are of CUDA ", to_string(set->release),
                  ", and may not suit this NVRTC: install both of one release");
  }
  return {};
}

}  // namespace

std::string advise(std::string_view log, const Request& request, Version nvrtc,
                   const Headers& headers) {
  return advice_on_cause(log, request, nvrtc, headers) + advice_on_releases(log, nvrtc, headers);
}

}  // namespace hitch::compiler
