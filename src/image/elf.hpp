// ELF files: cubins, and the host's object files.
#pragma once

#include <string_view>

#include "image/contents.hpp"
#include "status/result.hpp"

namespace hitch {

bool is_elf(std::string_view image);
bool is_cubin(std::string_view image);

// True if the cubin is input for the linker, as "-rdc=true" makes it.
bool is_relocatable(std::string_view cubin);

// Fails unless every table and section lies within the image.
Result<> check_elf(std::string_view image);

// Checks a cubin in that way, and adds its kernels and globals.
Result<> read_cubin(std::string_view image, Contents& contents);

}  // namespace hitch
