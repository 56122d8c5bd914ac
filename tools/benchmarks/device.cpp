// Launches, copies, mirror calls and handle lookups, each beside the driver's own call. Needs a
// GPU.
#include <benchmark/benchmark.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cuhitch/cuhitch.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t gigabyte = std::size_t{1} << 30;
constexpr int block_size = 32;
constexpr int launches = 300;
constexpr int lookups = 20'000;
constexpr const char* saxpy_source = R"(
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})";

// NVIDIA's own function, with no cuhitch in between.
template <class Function>
Function* direct(Function* /*prototype*/, const char* symbol,
                 int library = CUHITCH_LIBRARY_DRIVER) {
  void* address = nullptr;
  cuhitch::check(cuhitch_library_get_symbol(library, symbol, &address));
  return reinterpret_cast<Function*>(address);
}

// Times `count` calls, each of which returns 0 for success.
template <class Call>
void time_calls(benchmark::State& state, int count, const Call& call) {
  int failures = 0;
  for ([[maybe_unused]] auto turn : state) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) failures |= static_cast<int>(call());
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    state.counters["seconds"] = {took.count() / count, benchmark::Counter::kAvgThreads};
  }
  if (failures != 0) state.SkipWithError("a call failed");
}

struct Route {
  std::string name;
  std::function<void(benchmark::State&)> body;
};

// The routes take strict turns, which a drifting machine disturbs far less than a random order.
void compare(const std::string& work, int rounds, const std::vector<Route>& routes,
             int threads = 1) {
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < routes.size(); ++turn) {
      const Route& route = routes[(round + turn) % routes.size()];
      const std::string name = "C: " + work + "|" + route.name;
      auto* added = benchmark::RegisterBenchmark(name.c_str(), route.body);
      added->Iterations(1)->Repetitions(1)->Threads(threads);
    }
  }
  benchmark::JSONReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
}

template <class Call>
Route calls(const char* name, int count, Call call) {
  return {name, [=](benchmark::State& state) { time_calls(state, count, call); }};
}

void compare_launches() {
  const auto kernel = cuhitch::Module::load(cuhitch::compile(saxpy_source)).kernel("saxpy");
  const auto stream = cuhitch::Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  const auto x = cuhitch::Buffer::from_host(std::vector<float>(block_size, 1));
  const auto y = cuhitch::Buffer::create(x.size());
  const auto route = [&](const char* name, auto launch) {
    return Route{name, [&, launch](benchmark::State& state) {
                   y.fill(0, 0, y.size());
                   time_calls(state, launches, launch);
                   stream.synchronize();
                   if (y.to_vector<float>() != std::vector<float>(block_size, launches)) {
                     state.SkipWithError("the kernel's result is wrong");
                   }
                 }};
  };
  void* function = nullptr;
  cuhitch::check(cuhitch_kernel_get_native(kernel.handle(), &function));
  const auto through = [&](auto* launch) {
    return [launch, function, native = stream.native(), x_address = x.info().device_address,
            y_address = y.info().device_address] {
      const float a = 1;
      const std::array<const void*, 4> values{&a, &x_address, &y_address, &block_size};
      return launch(static_cast<CUfunction>(function), 1, 1, 1, block_size, 1, 1, 0,
                    static_cast<CUstream>(native), const_cast<void**>(values.data()), nullptr);
    };
  };
  const auto checked = [&] {
    kernel.launch({1, block_size, 0, stream}, 1.0, x, y, block_size);
    return 0;
  };
  compare("launch", 301,
          {route("cuLaunchKernel", through(direct(cuLaunchKernel, "cuLaunchKernel"))),
           route("cuhitch", checked), route("cuhitch's mirror", through(cuLaunchKernel))});
}

void compare_allocations() {
  constexpr std::uint64_t size = gigabyte >> 10;
  const auto stream = cuhitch::Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  const auto pool =
      cuhitch::MemoryPool::adopt(cuhitch::detail::get<cuhitch_pool>(cuhitch_pool_get_default, 0));
  cuhitch::check(
      cuhitch_pool_set_attribute(pool.handle(), CUHITCH_POOL_RELEASE_THRESHOLD, gigabyte));
  const auto its = [allocate = direct(cuMemAllocAsync, "cuMemAllocAsync"),
                    release = direct(cuMemFreeAsync, "cuMemFreeAsync"),
                    native = static_cast<CUstream>(stream.native())] {
    CUdeviceptr address = 0;
    return allocate(&address, size, native) != 0 || release(address, native) != 0;
  };
  const auto ours = [] {
    cuhitch_buffer buffer = 0;
    return cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, size, 0, &buffer) != 0 ||
           cuhitch_drop(buffer) != 0;
  };
  compare("allocate and drop 1 MB", 101,
          {calls("the stream-ordered pair", launches, its), calls("cuhitch", launches, ours)});
}

// The time until both a free and another thread's launch, which starts just after it, are over.
void compare_frees_beside_a_kernel() {
  const auto spin = cuhitch::Module::load(cuhitch::compile(R"(
    __device__ unsigned long long now() {
      unsigned long long time;
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
      return time;
    }
    extern "C" __global__ void spin(char* memory, unsigned nanoseconds) {
      for (const auto start = now(); now() - start < nanoseconds;) {}
    })"))
                        .kernel("spin");
  const auto busy = cuhitch::Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  const auto other = cuhitch::Stream::create(CUHITCH_STREAM_NON_BLOCKING);
  const auto route = [&](const char* name, cuhitch_status (*release)(std::uint64_t)) {
    return Route{
        name, [&, release](benchmark::State& state) {
          auto buffer = cuhitch::Buffer::create(gigabyte >> 10);
          spin.launch({1, 1, 0, busy}, buffer, 300'000'000);
          time_calls(state, 1, [&] {
            const std::jthread launching([&] { spin.launch({1, 1, 0, other}, nullptr, 0); });
            return release(buffer.release());
          });
          cuhitch::synchronize();
        }};
  };
  compare("a free and a launch beside a 300 ms kernel", 5,
          {route("cuhitch_buffer_destroy", cuhitch_buffer_destroy),
           route("cuhitch_drop", cuhitch_drop)});
}

template <class Write, class Read>
void check_copies(std::span<char> host, char mark, Write write, Read read) {
  std::ranges::fill(host, mark);
  const bool is_written = write() == 0;
  std::ranges::fill(host, 0);
  if (!is_written || read() != 0 || std::ranges::count(host, mark) != std::ssize(host)) {
    throw std::runtime_error("a copy went wrong");
  }
}

void compare_copies(const std::string& label, std::span<char> host) {
  const auto buffer = cuhitch::Buffer::create(host.size());
  const auto device = reinterpret_cast<CUdeviceptr>(buffer.info().device_address);
  auto* to_device = direct(cuMemcpyHtoD, "cuMemcpyHtoD_v2");
  auto* to_host = direct(cuMemcpyDtoH, "cuMemcpyDtoH_v2");
  auto* wait = direct(cuStreamSynchronize, "cuStreamSynchronize");
  // From pageable memory, the driver's copy returns before the last bytes have arrived.
  const auto its_write = [&] {
    const CUresult code = to_device(device, host.data(), host.size());
    return code != CUDA_SUCCESS ? code : wait(nullptr);
  };
  const auto its_read = [&] { return to_host(host.data(), device, host.size()); };
  const auto write = [&] {
    return cuhitch_buffer_write(buffer.handle(), 0, host.data(), host.size());
  };
  const auto read = [&] {
    return cuhitch_buffer_read(buffer.handle(), 0, host.data(), host.size());
  };
  check_copies(host, 1, its_write, its_read);
  check_copies(host, 2, write, read);
  const int rounds = std::clamp(static_cast<int>(gigabyte / host.size()), 7, 301);
  compare("copy " + label + " to the device", rounds,
          {calls("the driver", 1, its_write), calls("cuhitch", 1, write)});
  compare("copy " + label + " to the host", rounds,
          {calls("the driver", 1, its_read), calls("cuhitch", 1, read)});
}

template <class Output, class Function>
void compare_mirror(const char* name, Function* mirrored, int library) {
  Output output{};
  const auto through = [&](Function* function) {
    return [&output, function] { return function(&output); };
  };
  compare(name, 101,
          {calls("direct", lookups, through(direct(mirrored, name, library))),
           calls("cuhitch's mirror", lookups, through(mirrored))});
}

// Asking whether an event is done is the cheapest call that makes both look up a handle.
void compare_lookups(const char* work, int threads, int event_count) {
  std::vector<cuhitch::Event> events(event_count);
  for (auto& event : events) event = cuhitch::Event::create();
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  const auto event_of = [&](const benchmark::State& state) {
    cuCtxSetCurrent(context);
    return events[state.thread_index() % event_count].handle();
  };
  const auto its = [&](benchmark::State& state) {
    void* native = nullptr;
    cuhitch::check(cuhitch_event_get_native(event_of(state), &native));
    auto* query = direct(cuEventQuery, "cuEventQuery");
    time_calls(state, 1000, [&] { return query(static_cast<CUevent>(native)); });
  };
  const auto ours = [&](benchmark::State& state) {
    const cuhitch_event event = event_of(state);
    std::int32_t done = 0;
    time_calls(state, 1000, [&] { return cuhitch_event_query(event, &done); });
  };
  compare(work, 21, {{"cuEventQuery", its}, {"cuhitch", ours}}, threads);
}

void compare_crowded_lookups() {
  const auto buffer = cuhitch::Buffer::create(1);
  const auto among = [&](int count) {
    return [&buffer, count](benchmark::State& state) {
      std::vector<cuhitch::Buffer> views(count);
      for (auto& view : views) view = buffer.view(0, 1);
      cuhitch_buffer_info info{};
      info.struct_size = sizeof info;
      time_calls(state, 25 * lookups,
                 [&] { return cuhitch_buffer_get_info(views.back().handle(), &info); });
    };
  };
  compare("look up a handle", 7, {{"among few", among(1)}, {"among a million", among(1'000'000)}});
}

}  // namespace

int main(int count, char** words) try {
  benchmark::Initialize(&count, words);
  cuhitch::set_current_device(0);
  compare_launches();
  compare_allocations();
  compare_frees_beside_a_kernel();

  const auto pinned = cuhitch::Buffer::create(gigabyte, CUHITCH_MEMORY_PINNED);
  std::vector<char> pageable(gigabyte);
  for (const auto& [label, size] : {std::pair{"1 MB", gigabyte >> 10},
                                    {"8 MB", gigabyte >> 7},
                                    {"32 MB", gigabyte >> 5},
                                    {"128 MB", gigabyte >> 3},
                                    {"1 GB", gigabyte}}) {
    compare_copies(label + std::string(", pageable,"), {pageable.data(), size});
    compare_copies(label + std::string(", pinned,"),
                   {static_cast<char*>(pinned.info().host_address), size});
  }

  compare_mirror<CUcontext>("cuCtxGetCurrent", cuCtxGetCurrent, CUHITCH_LIBRARY_DRIVER);
  if (cuhitch_has_function("cudaGetDevice") != 0) {
    compare_mirror<int>("cudaGetDevice", cudaGetDevice, CUHITCH_LIBRARY_RUNTIME);
  }

  compare_lookups("query an event", 1, 1);
  compare_lookups("query an event each from 16 threads", 16, 16);
  compare_lookups("query one event from 16 threads", 16, 1);
  compare_crowded_lookups();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
