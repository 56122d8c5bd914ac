// Checks and decodes what a caller asks to have compiled.
#pragma once

#include <cuhitch/program.h>

#include <cstdint>

#include "compiler/options.hpp"
#include "source/request.hpp"
#include "status/result.hpp"

namespace hitch::compiler {

using source::max_text_size;
using source::Request;
using source::SourceFile;

// The settings may be null.
Result<Request> read_request(const void* source, std::uint64_t source_size,
                             const cuhitch_compile_settings* given);

}  // namespace hitch::compiler
