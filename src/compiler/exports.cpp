#include <cuhitch/program.h>

#include <ranges>

#include "compiler/compile.hpp"
#include "image/fatbinary.hpp"
#include "image/mangling.hpp"
#include "image/note.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

using hitch::DeviceCode;
using hitch::fail;
using hitch::guard;
using hitch::lease;
using hitch::Program;
using hitch::Result;

namespace {

hitch::Failure not_linked() {
  return fail(CUHITCH_ERROR_INVALID_STATE, "the program was compiled with -dlto; link it first");
}

hitch::Failure no_cubin(const DeviceCode& code) {
  if (!code.lto.empty()) return not_linked();
  if (code.nvrtc == hitch::Version{11, 0}) {
    return fail(
        CUHITCH_ERROR_INVALID_STATE,
        "the program has PTX alone, since NVRTC 11.0 makes no cubin; install a newer NVRTC");
  }
  return fail(CUHITCH_ERROR_INVALID_STATE, "the program has PTX alone, since it was compiled for ",
              code.arch, "; a cubin takes an sm_ architecture, and an NVRTC that knows it");
}

Result<std::string_view> lowered_name(const DeviceCode& code, std::string_view expression) {
  std::string known;
  for (const hitch::LoweredName& name : code.names) {
    if (hitch::compact_name(name.expression) == hitch::compact_name(expression))
      return std::string_view(name.symbol);
  }
  for (const hitch::LoweredName& name : code.names) {
    known += hitch::concat(known.empty() ? "" : ", ", "'", name.expression, "'");
  }
  return fail(CUHITCH_ERROR_NAME_NOT_FOUND, "'", expression,
              "' was not among the names when the program was compiled; they were: ",
              known.empty() ? "(none)" : known);
}

}  // namespace

cuhitch_status cuhitch_program_compile(const void* source, uint64_t source_size,
                                       const cuhitch_compile_settings* settings,
                                       cuhitch_program* program) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_TRY(hitch::clear_output(program, "program"));
    HITCH_LET(request, hitch::compiler::read_request(source, source_size, settings));
    HITCH_LET(compiled, hitch::compiler::compile(request));
    return hitch::publish(std::move(compiled), program);
  });
}

cuhitch_status cuhitch_program_destroy(cuhitch_program program) {
  return hitch::guard_release([&] { return hitch::destroy<Program>(program); });
}

cuhitch_status cuhitch_program_get_info(cuhitch_program program, cuhitch_program_info* info) {
  return guard(__func__, [&]() -> Result<> {
    HITCH_LET(held, lease<Program>(program));
    cuhitch_program_info value{};
    value.cached = held->cached ? 1 : 0;
    const DeviceCode& code = held->codes.front();
    code.arch.copy(value.arch, sizeof value.arch - 1);
    value.nvrtc_major = code.nvrtc.major;
    value.nvrtc_minor = code.nvrtc.minor;
    return hitch::write_struct(info, value, "info");
  });
}

cuhitch_status cuhitch_program_get_cubin(cuhitch_program program, void* out, uint64_t capacity,
                                         uint64_t* size) {
  return guard(__func__, [&]() -> Result<> {
    if (size != nullptr) *size = 0;
    HITCH_LET(held, lease<Program>(program));
    if (held->codes.size() > 1) {
      return fail(CUHITCH_ERROR_INVALID_STATE,
                  "the program is for several architectures, so take its fatbinary");
    }
    const DeviceCode& code = held->codes.front();
    if (code.cubin.empty()) return no_cubin(code);
    return hitch::write_bytes(noted_cubin(code), out, capacity, size);
  });
}

cuhitch_status cuhitch_program_get_fatbinary(cuhitch_program program, void* out, uint64_t capacity,
                                             uint64_t* size) {
  return guard(__func__, [&]() -> Result<> {
    if (size != nullptr) *size = 0;
    HITCH_LET(held, lease<Program>(program));
    if (!held->codes.front().lto.empty()) return not_linked();
    return hitch::write_bytes(hitch::write_fatbinary(held->codes), out, capacity, size);
  });
}

cuhitch_status cuhitch_program_get_archs(cuhitch_program program, char* out, uint64_t capacity,
                                         uint64_t* size) {
  return guard(__func__, [&]() -> Result<> {
    if (size != nullptr) *size = 0;
    HITCH_LET(held, lease<Program>(program));
    std::string archs;
    for (const DeviceCode& code : held->codes) archs += (archs.empty() ? "" : ",") + code.arch;
    return hitch::write_text(archs, out, capacity, size);
  });
}

cuhitch_status cuhitch_program_get_ptx(cuhitch_program program, char* out, uint64_t capacity,
                                       uint64_t* size) {
  return guard(__func__, [&]() -> Result<> {
    if (size != nullptr) *size = 0;
    HITCH_LET(held, lease<Program>(program));
    if (!held->codes.front().lto.empty()) return not_linked();
    for (const DeviceCode& code : held->codes | std::views::reverse) {
      if (!code.ptx.empty()) return hitch::write_text(noted_ptx(code), out, capacity, size);
    }
    return fail(
        CUHITCH_ERROR_INVALID_STATE,
        "the program has a cubin alone, since the linker makes no PTX or a cubin was loaded");
  });
}

cuhitch_status cuhitch_program_get_log(cuhitch_program program, char* out, uint64_t capacity,
                                       uint64_t* size) {
  return guard(__func__, [&]() -> Result<> {
    if (size != nullptr) *size = 0;
    HITCH_LET(held, lease<Program>(program));
    std::string log;
    for (const DeviceCode& code : held->codes) {
      if (log.find(code.log) == std::string::npos) log += code.log;
    }
    return hitch::write_text(log, out, capacity, size);
  });
}

cuhitch_status cuhitch_program_get_lowered_name(cuhitch_program program, const char* name,
                                                char* out, uint64_t capacity, uint64_t* size) {
  return guard(__func__, [&]() -> Result<> {
    if (size != nullptr) *size = 0;
    HITCH_TRY(hitch::require(name, "name"));
    HITCH_LET(held, lease<Program>(program));
    HITCH_LET(symbol, lowered_name(held->codes.front(), name));
    return hitch::write_text(symbol, out, capacity, size);
  });
}
