#include "compiler/cache_key.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "platform/process.hpp"
#include "source/includes.hpp"
#include "source/sha256.hpp"

namespace hitch::compiler {
namespace {

// Reading a whole library would take longer than compiling. Its first bytes hold its build id or
// link time, which tells builds apart even where a package manager gives all files one date.
bool add_library(source::Sha256& hash, const std::string& path) {
  constexpr std::size_t head_size = 1024;
  std::error_code error;
  const auto file = platform::InputFile::open(path, error);
  if (!file) return false;
  std::string head(head_size, '\0');
  head.resize(file->read_at(0, head.data(), head.size(), error));
  hash.add_field(path);
  hash.add_field(head);
  hash.add_number(file->status().size);
  hash.add_number(file->status().modified_ns);
  return !error;
}

// Empty if the files cannot be read.
std::string stamp_of(const Candidate& nvrtc) {
  source::Sha256 hash;
  const bool is_read = add_library(hash, nvrtc.path) &&
                       (nvrtc.builtins_path.empty() || add_library(hash, nvrtc.builtins_path));
  return is_read ? hash.digest() : "";
}

void add_list(source::Sha256& hash, std::span<const std::string> texts) {
  hash.add_number(texts.size());
  for (const std::string& text : texts) hash.add_field(text);
}

std::string doubt_about(const Request& request) {
  if (!request.options.doubt.empty()) return request.options.doubt;
  if (platform::variable("NVRTC_APPEND_FLAGS")) return "NVRTC_APPEND_FLAGS is set";
  const bool uses_clock =
      source::uses_clock(request.source.text) || source::uses_clock(request.options.definitions) ||
      std::ranges::any_of(request.names, source::uses_clock) ||
      std::ranges::any_of(request.headers, source::uses_clock, &SourceFile::text);
  return uses_clock ? "it uses the date or the time" : "";
}

bool is_unchanged(const std::string& path, const platform::FileStatus& then) {
  const platform::FileStatus now = platform::file_status(path);
  return now.identity == then.identity && now.size == then.size &&
         now.modified_ns == then.modified_ns;
}

}  // namespace

Result<std::string> cache_key(const Request& request, const Plan& plan, const Candidate& nvrtc) {
  const auto& [target, headers] = plan;
  if (const std::string doubt = doubt_about(request); !doubt.empty()) {
    return fail(CUHITCH_ERROR_INVALID_STATE, doubt);
  }
  const std::string stamp = stamp_of(nvrtc);
  if (stamp.empty()) return fail(CUHITCH_ERROR_FILE, nvrtc.path, " cannot be read");

  source::Sha256 hash;
  hash.add_field(CUHITCH_RELEASE);
  hash.add_field(stamp);
  // What is known of the version may grow once the library is loaded, and the stamp covers it.
  add_list(hash, nvrtc_arguments(request.options, arch_name(target.arch), {}, headers.folders));
  // Only then may the code be for an earlier architecture than the one asked for.
  hash.add_number(target.is_for_device && !is_known_to_target(nvrtc.version, target.arch) ? 1 : 0);
  hash.add_field(request.options.records_folder ? platform::current_folder().value_or("") : "");
  add_list(hash, request.names);
  hash.add_field(request.source.name);
  hash.add_field(request.source.text);
  for (const SourceFile& header : request.headers) {
    hash.add_field(header.name);
    hash.add_field(header.text);
  }
  return hash.digest();
}

bool is_as_loaded(const loader::LoadedLibrary& nvrtc) {
  return is_unchanged(nvrtc.candidate.path, nvrtc.file) &&
         is_unchanged(nvrtc.candidate.builtins_path, nvrtc.builtins_file);
}

}  // namespace hitch::compiler
