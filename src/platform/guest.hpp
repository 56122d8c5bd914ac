// For a library that was once a program, and still acts as if the process were its own.
#pragma once

#include <functional>
#include <string>

#include "platform/library.hpp"

namespace hitch::platform {

// Points a few of the library's imports at cuhitch, for good. It then registers no more exit
// handlers. On a thread that has called shield_process(), it cannot change the process's signal
// handlers, locale or limits. `export_name` is any of its exports. On Windows, where such a library
// has a C runtime of its own, only its opens are redirected.
void treat_as_guest(const Library& library, const char* export_name);

// How many libraries are treated so. Always 0 on Windows.
int guest_count();

// For the rest of the calling thread's life.
void shield_process();

// Hears of a path before a guest tries to read it, and after a guest has created it.
using OpenListener = std::function<void(const std::string& path, bool is_created)>;

// For the rest of the calling thread's life. The listener must not throw.
void listen_to_opens(const OpenListener& listener);

}  // namespace hitch::platform
