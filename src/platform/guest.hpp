// For a library that was once a program, and still acts as if the process were its own.
#pragma once

#include "platform/library.hpp"

namespace hitch::platform {

// Points a few of the library's imports at cuhitch, for good. On a thread that has called
// shield_process(), it then cannot change the process's signal handlers, locale or limits.
// `export_name` is any of its exports. Does nothing on Windows, where such a library has a C
// runtime of its own.
void treat_as_guest(const Library& library, const char* export_name);

// For the rest of the calling thread's life.
void shield_process();

}  // namespace hitch::platform
