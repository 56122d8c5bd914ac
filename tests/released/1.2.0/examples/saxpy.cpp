#include <cuhitch/cuhitch.hpp>
#include <cstdio>
#include <vector>
constexpr const char* source = R"(
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})";
int main() try {
  const auto saxpy = cuhitch::Module::load(cuhitch::compile(source)).kernel("saxpy");
  const auto x = cuhitch::Buffer::from_host(std::vector<float>{1, 2, 3, 4});
  const auto y = cuhitch::Buffer::from_host(std::vector<float>{10, 20, 30, 40});
  saxpy.launch({1, 256}, 2.0, x, y, 4);  // 2.0 becomes a float because the kernel says so
  const std::vector<float> result = y.to_vector<float>();
  std::printf("%g %g %g %g\n", result[0], result[1], result[2], result[3]);
  return 0;
} catch (const cuhitch::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
