// Prints a checksum of what each conversion and operator of the 16-bit types gives. It is built
// once on NVIDIA's headers and once on ours alone.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cinttypes>
#include <cstdio>
#include <map>
#include <string>
#include <type_traits>

namespace {

using Sums = std::map<std::string, std::uint64_t>;

template <class T>
void add(Sums& sums, const char* name, const T& value) {
  unsigned char bytes[sizeof value];
  std::memcpy(bytes, static_cast<const void*>(&value), sizeof value);
  std::uint64_t& sum = sums[name];
  for (const unsigned char byte : bytes) sum = (sum ^ byte ^ 1U) * 0x100000001b3;
}

#define ADD(...) add(sums, #__VA_ARGS__, __VA_ARGS__)

template <class Real, class Bits>
Real from_bits(Bits bits) {
  Real value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class One, class Two>
void use_as_a_number(Sums& sums, One a, One b, std::uint64_t random) {
  const auto whole = static_cast<long long>(random) >> (random % 64);
  const auto wide = static_cast<double>(static_cast<float>(a));
  ADD(One(whole)), ADD(One(random)), ADD(One(static_cast<int>(whole)));
  ADD(One(static_cast<short>(whole))), ADD(One(from_bits<double>(random)));
  ADD(One(wide * (1 + 0x1p-11 + 0x1p-40))), ADD(One(wide * (1 + 0x1p-8 + 0x1p-40)));
  ADD(a + b), ADD(a - b), ADD(a * b), ADD(a / b), ADD(-a), ADD(__hisnan(a));
  ADD(a == b), ADD(a != b), ADD(a < b), ADD(a <= b), ADD(a > b), ADD(a >= b);
  ADD(static_cast<int>(a)), ADD(static_cast<unsigned>(a)), ADD(static_cast<short>(a));
  ADD(static_cast<long long>(a)), ADD(static_cast<unsigned long long>(a));
  ADD(static_cast<unsigned char>(a)), ADD(static_cast<bool>(a));
  if (!__hisnan(a)) ADD(static_cast<double>(a));
  ADD(Two(a, b)), ADD(a += b), ADD(a = 1.5F), ADD(a = 3);
  ADD(sizeof(One)), ADD(alignof(One)), ADD(sizeof(Two)), ADD(alignof(Two));
  ADD(std::is_trivially_copyable_v<One>), ADD(std::is_trivially_copy_constructible_v<Two>);
}

void narrow(Sums& sums, float f) {
  ADD(__float2half(f)), ADD(__float2half_rz(f)), ADD(__float2half_rd(f)), ADD(__float2half_ru(f));
  ADD(__float2bfloat16(f)), ADD(__float2bfloat16_rz(f));
  ADD(__float2bfloat16_rd(f)), ADD(__float2bfloat16_ru(f));
  ADD(__floats2half2_rn(f, 1)), ADD(__float22bfloat162_rn(make_float2(2, f)));
}

}  // namespace

int main() {
  Sums halves;
  Sums bfloats;
  std::uint64_t random = 1;
  for (unsigned bits = 0; bits <= 0xffff; ++bits) {
    random = (random * 6364136223846793005) + 1442695040888963407;
    const auto own = static_cast<unsigned short>(bits);
    const auto other = static_cast<unsigned short>(random >> 48);
    use_as_a_number<half, half2>(halves, __ushort_as_half(own), __ushort_as_half(other), random);
    use_as_a_number<nv_bfloat16, nv_bfloat162>(bfloats, __ushort_as_bfloat16(own),
                                               __ushort_as_bfloat16(other), random);
    // On a number of either type, between two, and just beside those points.
    for (const unsigned low : {0U, 1U, 0xfffU, 0x1000U, 0x1001U, 0x3000U, 0x8000U, 0x8001U})
      narrow(halves, from_bits<float>(bits << 16 | low));
  }
  for (const Sums& sums : {halves, bfloats}) {
    for (const auto& [name, sum] : sums) std::printf("%s %" PRIx64 "\n", name.c_str(), sum);
  }
}
