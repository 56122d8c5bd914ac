// The built-in runtime, called through the mirror, beside the installed cudart, called directly.
// Needs a GPU. Prints a line of JSON for each median.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cuhitch/cuhitch.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <vector>

namespace {

// What a child process hands back.
struct Answer {
  std::array<char, 4096> cudart;
  int major;
  double seconds;
};

Answer* answer = nullptr;

void in_child(const std::function<void()>& work) {
  std::fflush(stdout);
  if (fork() == 0) {
    work();
    std::_Exit(0);
  }
  if (int status = 0; wait(&status) < 0 || status != 0) throw std::runtime_error("a child failed");
}

template <class Function>
Function* of_cudart(Function* /*prototype*/, const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(dlopen(answer->cudart.data(), RTLD_NOW), symbol));
}

template <class Call>
double seconds_each(int count, const Call& call) {
  int failures = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) failures |= call();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (failures != 0) throw std::runtime_error("a call failed");
  return took.count() / count;
}

// The two take strict turns, and change places in each round.
void compare(const char* work, int rounds, const std::array<std::function<double()>, 2>& routes) {
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 2 * rounds; ++turn) {
    const int route = (turn + (turn / 2)) % 2;
    times.at(route).push_back(routes.at(route)());
  }
  const std::string cudart = "cudart " + std::to_string(answer->major);
  for (const int route : {0, 1}) {
    std::ranges::sort(times.at(route));
    std::printf(R"({"work": "C: %s", "route": "%s", "seconds": %g, "baseline": "%s"})"
                "\n",
                work, route == 0 ? cudart.c_str() : "built-in runtime", times.at(route)[rounds / 2],
                cudart.c_str());
  }
}

template <class Function, class... Arguments>
void compare_call(const char* symbol, Function* builtin, Arguments... arguments) {
  const auto batch = [=](Function* function) {
    return [=] {
      const double seconds = seconds_each(300, [&] { return function(arguments...); });
      cudaDeviceSynchronize();
      return seconds;
    };
  };
  compare(symbol, 501, {batch(of_cudart(builtin, symbol)), batch(builtin)});
}

double first_allocation(bool is_builtin) {
  in_child([&] {
    void* address = nullptr;
    answer->seconds = seconds_each(1, [&] {
      return (is_builtin ? cudaMalloc : of_cudart(cudaMalloc, "cudaMalloc"))(&address, 256);
    });
  });
  return answer->seconds;
}

void find_cudart() {
  cuhitch_library_info info{};
  info.struct_size = sizeof info;
  cuhitch::check(cuhitch_library_load(CUHITCH_LIBRARY_RUNTIME));
  cuhitch::check(cuhitch_library_get_info(CUHITCH_LIBRARY_RUNTIME, &info));
  std::snprintf(answer->cudart.data(), answer->cudart.size(), "%s", info.path);
  answer->major = info.version_major;
}

}  // namespace

int main() try {
  answer = static_cast<Answer*>(
      mmap(nullptr, sizeof(Answer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  in_child(find_cudart);
  if (answer->cudart[0] != '/') throw std::runtime_error("there is no cudart to compare with");
  cuhitch::check(cuhitch_library_pin(CUHITCH_LIBRARY_RUNTIME, "builtin"));
  compare("a process's first cudaMalloc", 11,
          {[] { return first_allocation(false); }, [] { return first_allocation(true); }});

  int device = 0;
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  void* on_device = nullptr;
  void* pinned = nullptr;
  seconds_each(1, [&] {
    return cudaStreamCreate(&stream) | cudaEventCreateWithFlags(&event, cudaEventDisableTiming) |
           cudaMalloc(&on_device, 64) | cudaMallocHost(&pinned, 64);
  });
  compare_call("cudaGetDevice", cudaGetDevice, &device);
  compare_call("cudaSetDevice", cudaSetDevice, 0);
  compare_call("cudaEventRecord", cudaEventRecord, event, stream);
  compare_call("cudaMemcpyAsync", cudaMemcpyAsync, on_device, pinned, 64, cudaMemcpyHostToDevice,
               stream);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
