// What a program tells of its kernels with no GPU.
#include <cuhitch/program.h>

#include "kernel/catalogue.hpp"
#include "kernel/elements.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::guard;
using hitch::Result;

namespace {

Result<hitch::Signature> signature_of_named(cuhitch_program program, const char* name) {
  HITCH_TRY(hitch::require(name, "name"));
  HITCH_LET(held, hitch::lease<hitch::Program>(program));
  return signature_in_program(*held, name);
}

}  // namespace

cuhitch_status cuhitch_program_get_parameter_count(cuhitch_program program, const char* name,
                                                   int32_t* count) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(count, "count"));
    HITCH_LET(signature, signature_of_named(program, name));
    *count = static_cast<int32_t>(signature.size());
    return {};
  });
}

cuhitch_status cuhitch_program_get_parameter_info(cuhitch_program program, const char* name,
                                                  int32_t index, cuhitch_parameter_info* info) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(signature, signature_of_named(program, name));
    if (index < 0 || static_cast<std::size_t>(index) >= signature.size()) {
      return hitch::fail(CUHITCH_ERROR_OUT_OF_RANGE, "index is ", index, ", but ", name, " has ",
                         signature.size(), " parameters");
    }
    return hitch::write_struct(info, info_of(signature[index]), "info");
  });
}
