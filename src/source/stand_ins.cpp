// Each must agree with what NVRTC declares by itself, and with what CCCL of 11, 12 and 13 declares
// under NVRTC, in any order. Where CCCL defines macros without asking, it is left to do so.
#include "source/stand_ins.hpp"

#include <algorithm>
#include <array>

#include "source/sha256.hpp"
#include "source/stand_in_texts.hpp"
#include "source/watched.hpp"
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
    {"assert.h", "cassert", texts::assertions, ""},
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

// Files of kernels often include these and use nothing of them.
constexpr std::string_view host_library =
    "chrono condition_variable ctype.h cctype deque dirent.h dlfcn.h errno.h exception fcntl.h "
    "filesystem fstream future iomanip ios iostream istream list map memory mutex omp.h ostream "
    "pthread.h queue random regex set signal.h sstream stdexcept string sys/stat.h sys/time.h "
    "sys/types.h thread unistd.h unordered_map unordered_set vector windows.h";
constexpr std::string_view host_libraries_of_cuda =
    "cublas_v2.h cublas.h cublasLt.h cublasXt.h cuda_profiler_api.h cudnn.h cufft.h cufftXt.h "
    "curand.h "
    "cusolverDn.h cusolverSp.h cusparse.h nccl.h nvml.h nvrtc.h nvToolsExt.h nvtx3/nvToolsExt.h";

constexpr std::string_view device_side_of_cub =
    "block/block_adjacent_difference block/block_discontinuity block/block_exchange "
    "block/block_histogram block/block_load block/block_merge_sort block/block_radix_rank "
    "block/block_radix_sort block/block_reduce block/block_scan block/block_shuffle "
    "block/block_store "
    "thread/thread_load thread/thread_operators thread/thread_reduce thread/thread_scan "
    "thread/thread_store warp/warp_exchange warp/warp_load warp/warp_merge_sort warp/warp_reduce "
    "warp/warp_scan warp/warp_store util_ptx util_type";

// Those whose arguments are all real numbers, by how many they take.
constexpr auto real_functions = std::to_array<std::string_view>(
    {"acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor ilogb "
     "isfinite isinf isnan lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint "
     "rint round signbit sin sinh sqrt tan tanh tgamma trunc",
     "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder", "fma"});

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

bool has_word(std::string_view text, std::string_view word) {
  return std::ranges::count(split_words(text), word) != 0;
}

const CHeader* c_header(std::string_view name) {
  const auto found = std::ranges::find_if(c_headers, [&](const CHeader& header) {
    return name == header.name || (name == header.twin && !name.empty());
  });
  return found != c_headers.end() ? &*found : nullptr;
}

std::string declared_in_std(std::string_view names) {
  std::string text = "namespace std {";
  for (const std::string_view name : split_words(names)) {
    const bool is_redone = has_word("isfinite isinf isnan pow signbit", name);
    if (!is_redone) text += concat(" using ::", name, ";");
  }
  return text + " }\n";
}

// CCCL has some of these macros with other types or values.
std::string redefining(std::string_view text) {
  constexpr std::string_view keyword = "#define ";
  std::string result;
  for (std::size_t at = 0; (at = text.find(keyword, 1)) != text.npos; text.remove_prefix(at)) {
    const std::string_view rest = text.substr(at + keyword.size());
    result += concat(text.substr(0, at), "#undef ", rest.substr(0, rest.find_first_of(" (")), "\n");
  }
  return result.append(text);
}

std::string including_where_present(std::string_view names, const char* before, const char* after) {
  std::string text;
  for (const std::string_view name : split_words(names)) {
    const std::string spelled = concat("<", before, name, after, ">");
    text += concat("#if __has_include(", spelled, ")\n#include ", spelled, "\n#endif\n");
  }
  return text;
}

std::string unguarded_text(std::string_view name) {
  if (const CHeader* header = c_header(name)) {
    const bool overrules = header->text == texts::integers || header->text == texts::floats ||
                           header->text == texts::definitions;
    return concat(overrules ? redefining(header->text) : std::string(header->text),
                  declared_in_std(header->names));
  }
  if (name == "algorithm") return std::string(texts::algorithms);
  if (name == "complex") return std::string(texts::complex);
  if (name == "thrust/complex.h") return std::string(texts::thrust_complex);
  if (name == "cub/cub.cuh") {
    return "#include <cub/config.cuh>\n" +
           including_where_present(device_side_of_cub, "cub/", ".cuh");
  }
  if (is_host_header(name)) {
    return "#include <cuhitch-std/stdlib.h>\n#include <cuhitch-std/stdint.h>\n" +
           including_where_present(name.starts_with("cublas") ? "cuda_fp16 cuda_bf16" : "", "",
                                   ".h");
  }
  return concat("#include <cuda/std/", name, ">\n#include <cuhitch-std/stddef.h>\n",
                "#if __has_include(<cuda/std/cstdint>)\n#include <cuhitch-std/stdint.h>\n#endif\n",
                "namespace cuda { namespace std {} }\n",
                "namespace std { using namespace ::cuda::std; }\n",
                name == "atomic" ? texts::atomics : "");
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
  return is_c_stand_in(name) || stand_in_needs_cccl(name) || is_host_header(name);
}

bool is_c_stand_in(std::string_view name) {
  return c_header(name) != nullptr;
}

bool stand_in_needs_cccl(std::string_view name) {
  return std::ranges::count(cpp_headers, name) != 0 || name == "cub/cub.cuh" ||
         name == "thrust/complex.h";
}

bool is_host_header(std::string_view name) {
  return has_word(host_library, name) || has_word(host_libraries_of_cuda, name);
}

std::string stand_in_text(std::string_view name) {
  const CHeader* header = c_header(name);
  if (header == c_header("assert.h")) return std::string(texts::assertions);
  const std::string guard = "__CUHITCH_STD_" + to_hex(header != nullptr ? header->name : name);
  return concat("#ifndef ", guard, "\n#define ", guard, "\n", unguarded_text(name), "#endif\n");
}

std::string driver_header_for_device(std::string text) {
  for (const std::string_view line : {"#define CUDAAPI\n", "#define CUDAAPI __stdcall\n"}) {
    const std::size_t at = text.find(line);
    if (at != std::string::npos) text.replace(at, line.size(), "#define CUDAAPI __device__\n");
  }
  return text;
}

SourceFile prelude() {
  std::string text =
      concat("#if __has_include(\"", watch_probe, "\")\n#endif\n", texts::promotions);
  for (std::size_t count = 1; count <= real_functions.size(); ++count) {
    for (const std::string_view name : split_words(real_functions[count - 1])) {
      text += concat("#ifndef ", name, "\n__CUHITCH_PROMOTE(", name, ", ", count, ")\n#endif\n");
    }
  }
  return {concat(stand_in_prefix, "prelude"), text + "#endif\n"};
}

void add_header_of_macro(std::string_view name, std::set<std::string>& headers) {
  if (name.starts_with('_')) return;
  for (const char* header : {"limits.h", "math.h", "stdlib.h"}) {
    if (c_header(header)->text.find(concat("#define ", name, " ")) != std::string_view::npos) {
      headers.insert(concat(stand_in_prefix, header));
    }
  }
}

void add_implied_headers(std::string_view name, std::set<std::string>& headers) {
  add_header_of_macro(name, headers);
  for (const CHeader& header : c_headers) {
    if (has_word(header.names, name)) headers.insert(concat(stand_in_prefix, header.name));
  }
  const auto add_for = [&](std::string_view names, const char* header) {
    if (has_word(names, name)) headers.insert(concat(stand_in_prefix, header));
  };
  add_for("uint ushort ulong", "stdlib.h");
  add_for("offsetof", "stddef.h");
  add_for("min max", "algorithm");
  add_for("numeric_limits", "limits");
  add_for("conditional conditional_t enable_if enable_if_t is_same is_same_v", "type_traits");
}

}  // namespace hitch::source
