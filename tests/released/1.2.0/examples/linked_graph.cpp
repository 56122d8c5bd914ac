#include <cuhitch/cuhitch.hpp>
#include <cstdio>
#include <vector>
constexpr const char* steps = R"(
extern __device__ int next(int);
__device__ int start = 1;
template <class T> __global__ void advance(T* x) { *x = next(*x ? *x : start); })";
constexpr const char* rule = "__device__ int next(int x) { return 2 * x; }";
int main() try {
  cuhitch::CompileSettings settings;
  settings.options = {"-rdc=true"};
  const auto linker = cuhitch::Linker::create();
  linker.add(cuhitch::compile(rule, settings));
  settings.names = {"advance<int>"};
  linker.add(cuhitch::compile(steps, settings));
  const auto module = cuhitch::Module::load(linker.link());
  const cuhitch::Kernel advance = module.kernel("advance<int>");
  const int start = 3;
  module.global_variable("start").write(0, &start, sizeof start);
  const auto x = cuhitch::Buffer::from_host(std::vector{0});
  const auto stream = cuhitch::Stream::create();
  const cuhitch::Graph twice = stream.capture([&] {
    advance.launch({1, 1, 0, stream}, x);
    advance.launch({1, 1, 0, stream}, x);
  });
  for (int round = 0; round < 5; ++round) twice.launch(stream);
  stream.synchronize();
  std::printf("%d\n", x.to_vector<int>()[0]);
  return 0;
} catch (const cuhitch::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
