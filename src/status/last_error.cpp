#include "status/last_error.hpp"

#include <algorithm>
#include <exception>
#include <string>

#include "platform/threads.hpp"
#include "status/codes.hpp"
#include "status/text.hpp"

namespace hitch {
namespace {

// Set when the last failure could not be stored as text.
constinit thread_local cuhitch_status unstored_status = CUHITCH_OK;
constinit thread_local std::size_t log_size = 0;
// A summary, if there is one, is stored first, with its terminator.
constinit thread_local std::size_t summary_size = 0;

const std::string* stored_text() {
  return unstored_status == CUHITCH_OK ? platform::thread_text() : nullptr;
}

// From the first error on. Empty if the whole log will do.
std::string start_of_log(std::string_view log) {
  constexpr std::size_t most_shown = 4000;
  if (log.size() <= 2 * most_shown) return {};
  const std::size_t error = log.find(": error");
  std::string_view shown =
      log.substr(error == log.npos ? 0 : log.rfind('\n', error) + 1, most_shown);
  shown = shown.substr(0, shown.rfind('\n'));
  return concat(valid_utf8(shown), "\n... the error's log has all ", log.size(), " bytes");
}

}  // namespace

void record_error(const char* call, cuhitch_status status, std::string_view message,
                  std::string_view log) noexcept {
  unstored_status = status;
  std::string* stored = platform::thread_text();
  if (stored == nullptr) return;
  try {
    const std::string clean_log = valid_utf8(log);
    const std::string opening = concat(call, ": ", valid_utf8(message), log.empty() ? "" : "\n");
    const std::string shown = start_of_log(clean_log);
    *stored = shown.empty() ? "" : opening + shown + '\0';
    summary_size = stored->size();
    *stored += opening + clean_log;
    log_size = clean_log.size();
    unstored_status = CUHITCH_OK;
  } catch (const std::exception&) {
    stored->clear();
  }
}

const char* last_error() noexcept {
  if (const std::string* text = stored_text())
    return text->c_str() + std::min(summary_size, text->size());
  return unstored_status == CUHITCH_OK ? "" : describe_status(unstored_status).message;
}

const char* last_error_summary() noexcept {
  const std::string* text = stored_text();
  return text != nullptr ? text->c_str() : last_error();
}

const char* last_error_log() noexcept {
  const std::string* text = stored_text();
  if (text == nullptr || log_size > text->size()) return "";
  return text->c_str() + (text->size() - log_size);
}

}  // namespace hitch
