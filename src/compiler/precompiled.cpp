#include "compiler/precompiled.hpp"

#include <algorithm>
#include <cstdlib>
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
// cuda_fp16.h leads to fewer files, and compiles in less time than a header takes to load.
constexpr std::size_t fewest_files = 60;

// The process keeps one, of about 170 MB for CUB, in a file that has no name.
struct Slot {
  // Only ever tried, so a child that was forked meanwhile merely does without.
  std::mutex mutex;
  std::string last_seen;
  std::string made_for;
  std::optional<platform::InputFile> file;
  // NVRTC does not notice that a header has changed.
  source::Watch watch;
};

// What comes before the first declaration, which is what NVRTC precompiles.
std::string_view opening_of(const std::string& text) {
  source::Lexer lexer(text);
  const source::Token first = lexer.next_code();
  return std::string_view(text).substr(
      0, first.text.empty() ? 0 : lexer.offset_of(&first.text.front()));
}

std::string digest_of_includes(const Setup& setup, const Request& request) {
  source::Sha256 hash;
  hash.add_field(opening_of(request.source.text));
  for (const std::string& field :
       {request.source.name, setup.nvrtc.candidate.path, platform::current_folder().value_or("")}) {
    hash.add_field(field);
  }
  for (const std::string& argument :
       nvrtc_arguments(request.options, setup.arch, {}, setup.headers.folders)) {
    hash.add_field(argument);
  }
  for (const auto& [name, text] : request.headers) hash.add_field(concat(name, "\n", text));
  return hash.digest();
}

// A compile that uses the header would not repeat such a warning.
bool warns_of_includes(const std::string& log, const SourceFile& source) {
  const long opening_lines = std::ranges::count(opening_of(source.text), '\n');
  for (std::size_t at = 0; (at = log.find("): warning", at)) != log.npos; at = log.find('\n', at)) {
    const std::string line = log.substr(log.rfind('\n', at) + 1, source.name.size() + 12);
    if (!line.starts_with(source.name + "(") ||
        std::strtol(&line[source.name.size() + 1], nullptr, 10) <= opening_lines) {
      return true;
    }
  }
  return false;
}

// Nothing if the header had any part in the outcome but its speed. As soon as NVRTC creates the
// file, `created` holds it and its name goes, so that a process that dies leaves none of it.
std::optional<Result<DeviceCode>> generate_with(const char* option, const std::string& header,
                                                Setup setup, Request request,
                                                std::optional<platform::InputFile>& created) {
  if (is_logging(CUHITCH_LOG_SEARCH))
    log_line(concat(request.source.name, " is compiled with ", option, header));
  setup.listener = [&, inner = setup.listener](const std::string& path, bool is_created) {
    if (path != header) return inner(path, is_created);
    if (!is_created) return;
    std::error_code error;
    if (auto file = platform::InputFile::open(path, error)) created.emplace(std::move(*file));
    std::ignore = platform::remove_file(path);
    // NVRTC looks whether there is a file of that name.
    std::ignore = platform::create_private_file(path, "");
  };
  request.options.others.insert(request.options.others.end(),
                                {option + header, "--pch-messages=false"});
  auto code = generate_code(setup, request);
  const std::string log(code ? code->log : code.failure().log());
  const auto says = [&](const char* word) { return log.find(word) != std::string::npos; };
  if (says("PCH") || says("precompiled") || (!code && !says("): error"))) return std::nullopt;
  return code;
}

}  // namespace

Result<DeviceCode> generate_with_precompiled_header(const Setup& setup, const Request& request,
                                                    const std::string& scratch_path) {
  Slot& slot = platform::immortal<Slot>();
  std::unique_lock lock(slot.mutex, std::defer_lock);
  if (platform::this_system == platform::System::windows ||
      setup.nvrtc.candidate.version < first_with_precompiled_headers || !lock.try_lock()) {
    return generate_code(setup, request);
  }
  const std::string digest = digest_of_includes(setup, request);
  if (slot.made_for == digest && slot.file && !slot.watch.doubt().empty()) {
    slot.file.reset();
    slot.made_for = slot.last_seen = "";
  }
  std::optional<Result<DeviceCode>> code;
  if (slot.made_for == digest && slot.file) {
    setup.watch->add(slot.watch);
    code = generate_with("--use-pch=", slot.file->lasting_path(), setup, request, slot.file);
  } else if (slot.made_for != digest && slot.last_seen == digest) {
    slot.file.reset();
    enlarge_precompiled_heap(setup.nvrtc);
    code = generate_with("--create-pch=", scratch_path, setup, request, slot.file);
    std::ignore = platform::remove_file(scratch_path);
    // After a mistake in the source, the next compile tries again.
    if (!code || *code) slot.made_for = digest;
    slot.watch = *setup.watch;
    if (!code || !*code || warns_of_includes((*code)->log, request.source) ||
        (slot.file && slot.file->lasting_path().empty())) {
      slot.file.reset();
    }
  }
  if (code) return std::move(*code);
  lock.unlock();
  auto plain = generate_code(setup, request);
  if (!lock.try_lock()) return plain;
  if (setup.watch->file_count() >= fewest_files) slot.last_seen = digest;
  // The header was to blame, and not the source.
  if (plain && slot.made_for == digest) slot.file.reset();
  return plain;
}

}  // namespace hitch::compiler
