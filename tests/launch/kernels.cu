#include <cuda_fp16.h>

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
__global__ void vector(float* out, const float4*) {
  *out = 1;
}
}
