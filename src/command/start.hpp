// How the command starts on each system, and how it gives way to another program.
#pragma once

#include <span>
#include <string>
#include <system_error>

namespace command {

// Takes the whole command line, in UTF-8 on Windows, and gives the exit status.
int start(std::span<const std::string> words);

// Replaces this process, so that signals and the exit status are the program's. Returns on failure.
std::error_code become_program(std::span<const std::string> words, const std::string& library_path);

}  // namespace command
