// Logging to standard error, which is off unless CUHITCH_LOG or the program turns it on.
#pragma once

#include <cuhitch/library.h>

#include <cstdint>
#include <string_view>

namespace hitch {

inline constexpr std::uint32_t all_log_topics =
    CUHITCH_LOG_SEARCH | CUHITCH_LOG_CALLS | CUHITCH_LOG_MEMORY;

// `topic` is one of those.
bool is_logging(std::uint32_t topic);
void set_logging(std::uint32_t topics);

// Prints "cuhitch: " and the line.
void log_line(std::string_view line);

// The topics that a value of CUHITCH_LOG names.
std::uint32_t parse_log_topics(std::string_view text);

}  // namespace hitch
