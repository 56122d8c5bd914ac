// The files that hold device code among other things. Each function fails unless all that the
// file's own tables promise is there.
#pragma once

#include <string_view>

#include "status/result.hpp"

namespace hitch {

// ELF or COFF.
bool is_object(std::string_view image);
Result<> check_object(std::string_view image);

bool is_archive(std::string_view image);
Result<> check_archive(std::string_view image);

}  // namespace hitch
