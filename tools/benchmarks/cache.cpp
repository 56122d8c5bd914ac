// Compiles and hits in the kernel cache, beside plain NVRTC. Needs NVRTC and no GPU.
#include <benchmark/benchmark.h>
#include <nvrtc.h>
#include <cuhitch/cuhitch.hpp>

#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "loader/libraries.hpp"

namespace {

namespace fs = std::filesystem;

constexpr const char* saxpy = R"(
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})";

// An empty cache in the folder for temporary files.
class ScratchCache {
 public:
  ScratchCache() {
    cuhitch::check(cuhitch_cache_set_dir(path_.string().c_str()));
    cuhitch::check(cuhitch_cache_set_max_mb(1024));
  }
  ScratchCache(const ScratchCache&) = delete;
  ScratchCache& operator=(const ScratchCache&) = delete;
  ~ScratchCache() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  // Compiling so many would take minutes, and no hit reads them.
  void add_entries(int count) const {
    for (int made = 0; made < count; ++made) {
      std::string name = std::to_string(made);
      name.resize(64, 'f');
      std::ofstream(path_ / (name + ".cuhitch")) << std::string(4096, 'x');
    }
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_ =
      fs::temp_directory_path() / ("cuhitch-benchmark-" + std::to_string(std::random_device()()));
};

// The work is on a thread of NVRTC's own, so only the real time tells.
void time_hits(benchmark::State& state, const std::string& source,
               const cuhitch::CompileSettings& settings) {
  cuhitch::compile(source, settings);
  while (state.KeepRunning()) {
    if (cuhitch::compile(source, settings).info().cached == 0) {
      state.SkipWithError("the cache did not answer as it should");
    }
  }
}

void hit(benchmark::State& state, int entries) {
  const ScratchCache cache;
  cuhitch::compile(saxpy, {.arch = "sm_80"});
  cache.add_entries(entries - 1);
  time_hits(state, saxpy, {.arch = "sm_80"});
}

constexpr const char* saxpy_by_macro = R"(
#define KERNEL extern "C" __global__
KERNEL void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})";

constexpr const char* block_sum = R"(#include <cub/block/block_reduce.cuh>
extern "C" __global__ void sum(int* p) {
  __shared__ cub::BlockReduce<int, 64>::TempStorage room;
  p[0] = cub::BlockReduce<int, 64>(room).Sum(p[threadIdx.x]);
})";

// No cache has seen it. With `in_front`, no precompiled header serves either.
std::string edited(const std::string& source, bool in_front = true) {
  static int count = 0;
  const std::string comment = "\n// " + std::to_string(++count) + "\n";
  return in_front ? comment + source : source + comment;
}

std::vector<std::string> include_options() {
  const hitch::Candidate& nvrtc = hitch::loader::loaded(hitch::Component::nvrtc)->candidate;
  std::vector<std::string> options = hitch::loader::headers_of(nvrtc).folders;
  for (std::string& folder : options) folder.insert(0, "-I");
  return options;
}

void plain(benchmark::State& state, const std::string& source, bool compiles) {
  static const std::vector<std::string> includes = include_options();
  // NVRTC's own cache would write each result to disk.
  std::vector<const char*> options{"-arch=sm_80", "-std=c++17", "--no-cache"};
  for (const std::string& option : includes) options.push_back(option.c_str());
  while (state.KeepRunning()) {
    nvrtcProgram program = nullptr;
    nvrtcCreateProgram(&program, edited(source).c_str(), "k.cu", 0, nullptr, nullptr);
    const nvrtcResult result =
        nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
    if (result != (compiles ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION))
      state.SkipWithError("a wrong outcome");
    nvrtcDestroyProgram(&program);
  }
}

void miss(benchmark::State& state, const std::string& source, bool compiles) {
  const ScratchCache cache;
  while (state.KeepRunning()) {
    try {
      cuhitch::compile(edited(source), {.arch = "sm_80"});
      if (!compiles) state.SkipWithError("it compiled");
    } catch (const cuhitch::Error& error) {
      if (compiles) state.SkipWithError(error.what());
    }
  }
}

void edit(benchmark::State& state) {
  const ScratchCache cache;
  for (int round = 0; round < 2; ++round)
    cuhitch::compile(edited(block_sum, false), {.arch = "sm_80"});
  while (state.KeepRunning()) cuhitch::compile(edited(block_sum, false), {.arch = "sm_80"});
}

// The worst case for a hit: a folder of the user's could shadow any header that CUB includes.
void hit_with_cub(benchmark::State& state) {
  const ScratchCache cache;
  time_hits(state, block_sum, {.arch = "sm_80", .include_dirs = {cache.path().string()}});
}

void add_pair(const std::string& work, const std::string& source, bool compiles) {
  benchmark::RegisterBenchmark((work + "|NVRTC").c_str(), plain, source, compiles)->UseRealTime();
  benchmark::RegisterBenchmark((work + "|a miss").c_str(), miss, source, compiles)->UseRealTime();
}

void add_benchmarks() {
  add_pair("Compile saxpy", saxpy, true);
  benchmark::RegisterBenchmark("Compile saxpy|a hit in a cache of 1 entry", hit, 1)->UseRealTime();
  benchmark::RegisterBenchmark("Compile saxpy|a hit in a cache of 10,000 entries", hit, 10000)
      ->UseRealTime();
  add_pair("Compile a kernel that a macro declares", saxpy_by_macro, true);
  add_pair("Compile a kernel with a mistake", std::string(saxpy) + "\nmistake;", false);
  add_pair("Compile with CUB", block_sum, true);
  benchmark::RegisterBenchmark("Compile with CUB|a miss from the third edit on", edit)
      ->UseRealTime();
  benchmark::RegisterBenchmark("Compile with CUB|a hit, with an include folder", hit_with_cub)
      ->UseRealTime();
}

}  // namespace

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  if (benchmark::ReportUnrecognizedArguments(count, words)) return 2;
  try {
    // Finding NVRTC and its first compile are paid once a process.
    cuhitch::compile(saxpy, {.arch = "sm_80", .flags = CUHITCH_COMPILE_NO_CACHE});
    add_benchmarks();
    benchmark::RunSpecifiedBenchmarks();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return 0;
}
