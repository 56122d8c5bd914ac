// What the kernel layer's tests share: real device code, the files that wrap it, and refusals.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <cuhitch/cuhitch.hpp>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

namespace samples {

// Has no unused parameter, so that it means the same on a real GPU.
inline constexpr const char* saxpy = R"(
__device__ int launches = 7;
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
  if (i == 0) ++launches;
})";

// The two halves of a link.
inline constexpr const char* caller = R"(
extern __device__ float twice(float);
extern "C" __global__ void apply(float* x, unsigned n) {
  if (threadIdx.x < n) x[threadIdx.x] = twice(x[threadIdx.x]);
})";
inline constexpr const char* callee = "__device__ float twice(float x) { return 2 * x; }";

// PTX that every driver takes.
inline const std::string store_ptx = R"(.version 7.0
.target sm_52
.address_size 64
.visible .entry store(
  .param .u64 out,
  .param .f32 value
)
{
  .reg .b64 %address;
  .reg .f32 %number;
  ld.param.u64 %address, [out];
  ld.param.f32 %number, [value];
  st.f32 [%address], %number;
  ret;
}
)";

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

inline cuhitch::Program compile(const std::string& source, const std::string& arch = {},
                                std::vector<std::string> options = {},
                                std::vector<std::string> names = {}) {
  return cuhitch::compile(source, {"sample.cu", arch, std::move(options), {}, std::move(names)});
}

template <class... Values>
std::string bytes_of(const Values&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

// As another tool would have made it.
inline std::string without_note(const std::string& image) {
  return image.substr(0, image.rfind("\n// cuhitch note "));
}

// One cubin or PTX text, laid out as nvcc does it. A part that claims to be compressed is only good
// for the fake driver.
inline std::string fatbinary_of(std::string part, std::uint32_t arch,
                                bool claims_compression = false) {
  using std::uint16_t, std::uint32_t, std::uint64_t;
  const bool is_cubin = part.starts_with("\177ELF");
  part.resize((part.size() + 8) / 8 * 8);
  const std::string entry =
      bytes_of(uint16_t(is_cubin ? 2 : 1), uint16_t{0x101}, uint32_t{64}, uint64_t{part.size()},
               uint64_t{0}, uint32_t(is_cubin ? 0x10008 : 0x70000), arch, uint64_t{0},
               uint64_t{0x11}, uint64_t{0}, uint64_t{claims_compression ? part.size() : 0}) +
      part;
  return bytes_of(uint32_t{0xba55ed50}, uint16_t{1}, uint16_t{16}, uint64_t{entry.size()}) + entry;
}

// Succeeds if the call throws this status, with a message that holds every part.
inline testing::AssertionResult fails(cuhitch_status status,
                                      std::initializer_list<std::string> parts,
                                      const std::function<void()>& call) {
  try {
    call();
  } catch (const cuhitch::Error& error) {
    bool matches = error.status() == status;
    for (const std::string& part : parts) {
      matches = matches && std::strstr(error.what(), part.c_str()) != nullptr;
    }
    return testing::AssertionResult(matches)
           << cuhitch_status_name(error.status()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it succeeded";
}

inline cuhitch_status driver_status(int code) {
  return cuhitch_status_make(CUHITCH_DOMAIN_DRIVER, code);
}

}  // namespace samples

// EXPECT_FAILS(kernel.launch(...), CUHITCH_ERROR_WRONG_TYPE, "argument 1", "saxpy")
#define EXPECT_FAILS(call, status, ...) \
  EXPECT_TRUE(::samples::fails(status, {__VA_ARGS__}, [&] { static_cast<void>(call); }))
