#include "status/log.hpp"

#include <algorithm>
#include <atomic>
#include <string>

#include "platform/process.hpp"
#include "status/text.hpp"

namespace hitch {
namespace {

constexpr std::uint32_t not_yet_read = ~0U;
constinit std::atomic<std::uint32_t> logged_topics{not_yet_read};

std::uint32_t topics_of_word(std::string_view word) {
  if (word == "search") return CUHITCH_LOG_SEARCH;
  if (word == "calls") return CUHITCH_LOG_CALLS;
  if (word == "memory") return CUHITCH_LOG_MEMORY;
  if (word == "both") return CUHITCH_LOG_SEARCH | CUHITCH_LOG_CALLS;
  return word == "all" || word == "1" ? all_log_topics : 0;
}

}  // namespace

std::uint32_t parse_log_topics(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  std::uint32_t topics = 0;
  for (std::string_view rest = lower; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(",;:+| \t\r\n\"'"));
    topics |= topics_of_word(word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return topics;
}

bool is_logging(std::uint32_t topic) {
  std::uint32_t topics = logged_topics.load(std::memory_order_relaxed);
  if (topics == not_yet_read) {
    const std::uint32_t asked = parse_log_topics(platform::variable("CUHITCH_LOG").value_or(""));
    if (logged_topics.compare_exchange_strong(topics, asked)) topics = asked;
  }
  return (topics & topic) != 0;
}

void set_logging(std::uint32_t topics) {
  logged_topics.store(topics, std::memory_order_relaxed);
}

void log_line(std::string_view line) {
  platform::write_to_standard_error(concat("cuhitch: ", line, "\n"));
}

}  // namespace hitch
