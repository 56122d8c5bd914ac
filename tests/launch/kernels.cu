#include <cuda_fp16.h>
#include <cuda/std/mdspan>

using cuda::std::dextents, cuda::std::mdspan, cuda::std::span;

struct Pair {
  int count;
  float weight;
};

extern "C" {
__global__ void put(float* out, float value) {
  *out = value;
}
__global__ void put_int(float* out, int value) {
  *out = value;
}
__global__ void put_half(float* out, __half value) {
  *out = value;
}
__global__ void put_pair(float* out, Pair pair) {
  *out = pair.count * pair.weight;
}
__global__ void put_size(float* out, const float*) {
  *out = gridDim.x * gridDim.y * blockDim.x;
}
__global__ void wide(float* out, const uint4*) {
  *out = 1;
}
__global__ void length(span<float> out, span<const float> x) {
  out[0] = (10 * out.size()) + x.size();
}
__global__ void four(float* out, span<const float, 4> x) {
  *out = x.size();
}
__global__ void matrix(float* out, mdspan<float, dextents<signed char, 2>> x) {
  *out = (10 * x.extent(0)) + x.extent(1);
}
__global__ void columns(float* out, mdspan<float, dextents<int, 2>, cuda::std::layout_left> x) {
  *out = x.extent(1);
}
__global__ void strides(float* out, mdspan<float, dextents<int, 2>, cuda::std::layout_stride> x) {
  *out = (10 * x.stride(0)) + x.stride(1);
}
__global__ void vector(float* out, const float4*) {
  *out = 1;
}
}
