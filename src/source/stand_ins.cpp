// Each must agree with what NVRTC declares by itself, and with what CCCL of 11, 12 and 13 declares
// under NVRTC, in any order. Where CCCL defines macros without asking, it is left to do so.
#include "source/stand_ins.hpp"

#include <algorithm>
#include <array>

#include "source/stand_in_texts.hpp"
#include "status/text.hpp"

namespace hitch::source {
namespace {

// One text serves a C header and its C++ twin, and declares its names in std too.
struct CHeader {
  std::string_view name;
  std::string_view twin;
  std::string_view text;
  // For using-declarations in std.
  std::string_view names;
};

constexpr auto c_headers = std::to_array<CHeader>({
    {"assert.h", "cassert", "", ""},
    {"float.h", "cfloat", texts::floats, ""},
    {"inttypes.h", "cinttypes", texts::formats, ""},
    {"limits.h", "climits", texts::limits, ""},
    {"math.h", "cmath", texts::math,
     "abs acos acosf acosh asin asinf asinh atan atan2 atan2f atanf atanh cbrt cbrtf ceil ceilf "
     "copysign copysignf cos cosf cosh coshf erf erfc erff exp exp2 exp2f expf expm1 expm1f fabs "
     "fabsf fdim floor floorf fma fmaf fmax fmaxf fmin fminf fmod fmodf frexp hypot hypotf ilogb "
     "isfinite isinf isnan ldexp lgamma llrint llround log log10 log10f log1p log1pf log2 log2f "
     "logb logf lrint lround modf nan nanf nearbyint nextafter pow powf remainder remquo rint "
     "rintf round roundf scalbln scalbn signbit sin sinf sinh sinhf sqrt sqrtf tan tanf tanh tanhf "
     "tgamma trunc truncf"},
    {"memory.h", "", "#include <cuhitch-std/string.h>\n", ""},
    {"stdbool.h", "cstdbool", "", ""},
    {"stddef.h", "cstddef", texts::definitions, "size_t ptrdiff_t"},
    {"stdint.h", "cstdint", texts::integers,
     "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t int_least8_t "
     "int_least16_t int_least32_t int_least64_t uint_least8_t uint_least16_t uint_least32_t "
     "uint_least64_t int_fast8_t int_fast16_t int_fast32_t int_fast64_t uint_fast8_t "
     "uint_fast16_t uint_fast32_t uint_fast64_t intptr_t uintptr_t intmax_t uintmax_t"},
    {"stdio.h", "cstdio", "#include <cuhitch-std/stddef.h>\n", "printf"},
    {"stdlib.h", "cstdlib", texts::library, "abs labs llabs malloc free"},
    {"string.h", "cstring", texts::strings, "memcpy memset memmove memcmp strlen strcmp strncmp"},
    {"time.h", "ctime", "#include <cuhitch-std/stddef.h>\n", "clock clock_t"},
});

// These are CCCL's headers of the same names, seen from std.
constexpr auto cpp_headers = std::to_array<std::string_view>(
    {"array", "atomic", "bit", "complex", "concepts", "functional", "initializer_list", "iterator",
     "limits", "numbers", "numeric", "optional", "ratio", "span", "tuple", "type_traits", "utility",
     "variant", "algorithm"});

const CHeader* c_header(std::string_view name) {
  const auto* found = std::ranges::find_if(c_headers, [&](const CHeader& header) {
    return name == header.name || (name == header.twin && !name.empty());
  });
  return found != c_headers.end() ? found : nullptr;
}

std::string declared_in_std(std::string_view names) {
  std::string text = "namespace std {";
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    text += concat(" using ::", name, ";");
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  return text + " }\n";
}

std::string guarded(std::string_view name, std::string_view text) {
  const std::string guard = concat("__CUHITCH_STD_", name.substr(0, name.find('.')));
  return concat("#ifndef ", guard, "\n#define ", guard, "\n", text, "#endif\n");
}

}  // namespace

std::vector<std::string_view> stand_in_names() {
  std::vector<std::string_view> names(cpp_headers.begin(), cpp_headers.end());
  for (const CHeader& header : c_headers) {
    names.push_back(header.name);
    if (!header.twin.empty()) names.push_back(header.twin);
  }
  return names;
}

bool is_stand_in(std::string_view name) {
  return c_header(name) != nullptr || stand_in_needs_cccl(name);
}

bool stand_in_needs_cccl(std::string_view name) {
  return std::ranges::count(cpp_headers, name) != 0;
}

std::string_view math_constants() {
  return texts::math;
}

std::string driver_header_for_device(std::string text) {
  for (const std::string_view line : {"#define CUDAAPI\n", "#define CUDAAPI __stdcall\n"}) {
    const std::size_t at = text.find(line);
    if (at != std::string::npos) text.replace(at, line.size(), "#define CUDAAPI __device__\n");
  }
  return text;
}

std::string stand_in_text(std::string_view name) {
  if (const CHeader* header = c_header(name)) {
    return guarded(header == c_header("memory.h") ? "memory_h" : header->name,
                   concat(header->text, declared_in_std(header->names)));
  }
  if (name == "algorithm") return guarded(name, texts::algorithms);
  return guarded(name, concat("#include <cuda/std/", name, ">\n#include <cuhitch-std/stddef.h>\n",
                              "namespace cuda { namespace std {} }\n",
                              "namespace std { using namespace ::cuda::std; }\n"));
}

}  // namespace hitch::source
