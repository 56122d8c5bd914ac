// The files that hold device code among other things. Each function fails unless all that the
// file's own tables promise is there.
#pragma once

#include <string_view>

#include "image/contents.hpp"
#include "status/result.hpp"

namespace hitch {

bool is_fatbinary(std::string_view image);
// Adds the contents of the parts that are not compressed.
Result<> read_fatbinary(std::string_view image, Contents& contents);

// ELF or COFF.
bool is_object(std::string_view image);
Result<> check_object(std::string_view image);

bool is_archive(std::string_view image);
Result<> check_archive(std::string_view image);

}  // namespace hitch
