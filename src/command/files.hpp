// The files that the user names. A path is UTF-8, and "-" is standard input or output.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace command {

// Throws if it cannot be read, or holds more than `limit` bytes.
std::string read_input(const std::string& path, std::size_t limit);

// Throws on failure, and then leaves an earlier file as it was.
void write_output(const std::string& path, std::string_view bytes);

bool is_same_file(const std::string& first, const std::string& second);

// The file's name without its folder and its extension.
std::string stem(const std::string& path);

}  // namespace command
