#include "compiler/precompiled.hpp"

#include <mutex>
#include <tuple>
#include <utility>

#include "compiler/generate.hpp"
#include "platform/files.hpp"
#include "platform/immortal.hpp"
#include "source/lexer.hpp"
#include "source/sha256.hpp"
#include "status/log.hpp"

namespace hitch::compiler {
namespace {

constexpr Version first_with_precompiled_headers{12, 8};
// cuda_fp16.h leads to fewer paths, and compiles in less time than a header takes to load.
constexpr std::size_t fewest_paths = 150;

// The process keeps one, of about 170 MB for CUB, in a file that has no name.
struct Slot {
  // Only ever tried, so a child that was forked meanwhile merely does without.
  std::mutex mutex;
  std::string last_seen;
  std::string made_for;
  std::optional<platform::InputFile> file;
};

// NVRTC does not notice that a header has changed, so this covers all that the includes rest on.
std::string digest_of_includes(const Setup& setup, const Request& request,
                               const source::Dependencies& dependencies) {
  source::Sha256 hash;
  source::Lexer lexer(request.source.text);
  const source::Token first = lexer.next_code();
  const std::size_t end = first.text.empty() ? 0 : lexer.offset_of(&first.text.front());
  for (const std::string& field :
       {request.source.text.substr(0, end), request.source.name, setup.nvrtc.candidate.path,
        platform::current_folder().value_or(""), dependencies.contents}) {
    hash.add_field(field);
  }
  for (const std::string& argument :
       nvrtc_arguments(request.options, setup.arch, {}, setup.headers.folders)) {
    hash.add_field(argument);
  }
  for (const auto& [name, text] : request.headers) hash.add_field(concat(name, "\n", text));
  for (const auto& [path, stamp] : dependencies.watched) hash.add_field(concat(path, "\n", stamp));
  return hash.digest();
}

// Nothing if the header had any part in the outcome but its speed.
std::optional<Result<DeviceCode>> generate_with(std::string option, const Setup& setup,
                                                Request request,
                                                const source::Dependencies& dependencies) {
  if (is_logging(CUHITCH_LOG_SEARCH))
    log_line(concat(request.source.name, " is compiled with ", option));
  request.options.others.insert(request.options.others.end(),
                                {std::move(option), "--pch-messages=false"});
  auto code = generate_code(setup, request, dependencies);
  const std::string log(code ? code->log : code.failure().log());
  const auto says = [&](const char* word) { return log.find(word) != std::string::npos; };
  if (says("PCH") || says("precompiled") || (!code && !says("): error"))) return std::nullopt;
  return code;
}

}  // namespace

Result<DeviceCode> generate_with_precompiled_header(const Setup& setup, const Request& request,
                                                    const source::Dependencies& dependencies,
                                                    const std::string& scratch_path) {
  Slot& slot = platform::immortal<Slot>();
  std::unique_lock lock(slot.mutex, std::defer_lock);
  if (platform::this_system == platform::System::windows || !dependencies.doubt.empty() ||
      setup.nvrtc.candidate.version < first_with_precompiled_headers ||
      dependencies.watched.size() < fewest_paths || !lock.try_lock()) {
    return generate_code(setup, request, dependencies);
  }
  const std::string digest = digest_of_includes(setup, request, dependencies);
  const bool is_repeated = std::exchange(slot.last_seen, digest) == digest;
  std::optional<Result<DeviceCode>> code;
  if (slot.made_for == digest && slot.file) {
    code = generate_with("--use-pch=" + slot.file->lasting_path(), setup, request, dependencies);
    if (!code) slot.file.reset();
  } else if (slot.made_for != digest && is_repeated) {
    slot.file.reset();
    enlarge_precompiled_heap(setup.nvrtc);
    code = generate_with("--create-pch=" + scratch_path, setup, request, dependencies);
    std::error_code error;
    auto file = platform::InputFile::open(scratch_path, error);
    std::ignore = platform::remove_file(scratch_path);
    // After a mistake in the source, the next compile tries again.
    if (!code || *code) slot.made_for = digest;
    const bool is_current =
        digest == digest_of_includes(setup, request,
                                     source::find_all_dependencies(request, setup.headers.folders));
    if (code && *code && file && !file->lasting_path().empty() && is_current) {
      slot.file.emplace(std::move(*file));
    }
  }
  if (code) return std::move(*code);
  lock.unlock();
  return generate_code(setup, request, dependencies);
}

}  // namespace hitch::compiler
