// Where each system's entry point leads.
#pragma once

#include <span>
#include <string>

namespace command {

// Takes the whole command line, in UTF-8 on Windows, and gives the exit status.
int start(std::span<const std::string> words);

}  // namespace command
