// Devices, contexts, resets and errors.
#include <cuda_profiler_api.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "transcript.hpp"

using transcript::must;
using transcript::turn;

namespace {

// Whether the primary context is active, and its flags.
std::string primary_state() {
  unsigned flags = 0;
  int is_active = 0;
  const CUresult code = cuDevicePrimaryCtxGetState(0, &flags, &is_active);
  return transcript::joined({code, is_active, flags});
}

CUcontext current() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

void try_common_calls(const char* scene) {
  turn({scene});
  int device = -7;
  unsigned flags = 77;
  void* address = nullptr;
  cudaStream_t stream = nullptr;
  cudaPointerAttributes attributes{};
  HERE(cudaGetDevice(&device), device, primary_state());
  HERE(cudaGetDeviceFlags(&flags), flags, primary_state());
  HERE(cudaFree(nullptr), primary_state());
  HERE(cudaMalloc(&address, 256), address, primary_state());
  HERE(cudaPointerGetAttributes(&attributes, address), attributes.type, attributes.device);
  HERE(cudaMemset(address, 1, 256));
  HERE(cudaStreamCreate(&stream), stream);
  HERE(cudaStreamSynchronize(stream));
  HERE(cudaDeviceSynchronize());
  HERE(cudaPeekAtLastError());
  HERE(cudaFree(address));
  turn({});
}

}  // namespace

SECTION(lazy_start) {
  int number = -7;
  unsigned flags = 77;
  cudaDeviceProp properties{};
  cudaPointerAttributes attributes{};
  HERE(cudaDriverGetVersion(&number), number);
  HERE(cudaGetDeviceCount(&number), number, primary_state());
  HERE(cudaGetDevice(&number), number, primary_state());
  HERE(cudaGetDeviceFlags(&flags), flags, primary_state());
  HERE(cudaGetDeviceProperties(&properties, 0), primary_state());
  HERE(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0), number, primary_state());
  HERE(cudaSetDevice(-1), primary_state());
  HERE(cudaSetDevice(999), primary_state());
  HERE(cudaDeviceReset(), primary_state());
  HERE(cudaSetDeviceFlags(cudaDeviceScheduleYield), primary_state());
  HERE(cudaGetDeviceFlags(&flags), flags, primary_state());
  HERE(cudaPointerGetAttributes(&attributes, &number), attributes.type, primary_state());
  HERE(cudaSetDevice(0), primary_state());
  HERE(cudaGetDeviceFlags(&flags), flags, primary_state());
  ALONE(cudaGetDevice(&number), number);
  ALONE(cudaGetDeviceFlags(&flags), flags);
  HERE(cuCtxSetCurrent(nullptr));
  try_common_calls("none current");
}

// Run with every device hidden.
SECTION(no_device) {
  int number = -7;
  void* address = &number;
  cudaDeviceProp properties{};
  HERE(cudaPeekAtLastError());
  HERE(cudaGetDeviceCount(&number), number);
  HERE(cudaGetLastError());
  HERE(cudaGetDevice(&number), number);
  HERE(cudaSetDevice(0));
  HERE(cudaGetDeviceProperties(&properties, 0));
  HERE(cudaMalloc(&address, 8), address);
  HERE(cudaFree(nullptr));
  HERE(cudaDeviceSynchronize());
  HERE(cudaDeviceReset());
  HERE(cudaDriverGetVersion(&number), number);
  HERE(cudaRuntimeGetVersion(&number));
}

SECTION(flags) {
  unsigned read = 0;
  for (const unsigned flags : {0, 1, 2, 3, 4, 5, 7, 8, 12, 16, 32, 64, 128, 255, 256, 0}) {
    turn({flags});
    ALONE(cudaSetDeviceFlags(flags), primary_state());
    ALONE(cudaGetDeviceFlags(&read), read);
  }
  must(cudaSetDevice(0));
  for (const unsigned flags : {4, 3, 8, 16, 128, 256, 0}) {
    turn({"active", flags});
    HERE(cudaSetDeviceFlags(flags), primary_state());
    HERE(cudaGetDeviceFlags(&read), read);
    for (const unsigned validity : {0, 1, 2, 3}) {
      turn({"active", flags, validity});
      ALONE(cudaInitDevice(0, flags ^ 2U, validity), primary_state());
    }
  }
  ALONE(cudaInitDevice(999, 0, 0));
  ALONE(cudaInitDevice(999, 0, 2));
}

SECTION(resets) {
  void* address = nullptr;
  must(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  must(cudaMalloc(&address, 256));
  ALONE(cudaDeviceReset(), primary_state());
  HERE(cudaMemset(address, 0, 256), primary_state());
  HERE((cudaSetDevice(999), cudaDeviceReset()), primary_state());
  HERE(cudaDeviceReset(), primary_state());
  HERE(cudaFree(address), primary_state());
  ALONE((cudaSetDevice(0), cudaDeviceReset()), primary_state());
  try_common_calls("reset by another thread");
  HERE(cuDevicePrimaryCtxReset(0), primary_state());
  try_common_calls("reset through the driver");
  HERE((cuCtxSetCurrent(nullptr), cudaDeviceReset()), primary_state());
  HERE(cudaSetDevice(0), primary_state());
  HERE(cudaDeviceReset(), primary_state());
  HERE(cudaSetDeviceFlags(cudaDeviceScheduleSpin), primary_state());
}

SECTION(other_contexts) {
  CUcontext primary = nullptr;
  CUcontext own = nullptr;
  must(cuInit(0));
  must(cuCtxCreate(&own, nullptr, CU_CTX_SCHED_YIELD, 0));
  try_common_calls("own");
  HERE(cudaSetDeviceFlags(cudaDeviceScheduleSpin), primary_state(), current() == own);
  HERE(cudaDeviceEnablePeerAccess(0, 0), primary_state());
  HERE(cudaDeviceDisablePeerAccess(0), primary_state());
  HERE(cudaDeviceReset(), primary_state(), current() == own);
  try_common_calls("own, after a reset");
  ALONE(cuCtxDestroy(own));
  try_common_calls("destroyed");
  HERE(cudaDeviceReset(), primary_state());
  HERE(cudaSetDevice(0), primary_state(), current() == own);
  must(cuDevicePrimaryCtxRetain(&primary, 0));
  must(cuCtxCreate(&own, nullptr, 0, 0));
  HERE(cudaSetDevice(0), current() == primary);
  HERE(cuCtxPopCurrent(nullptr), current() == primary);
}

SECTION(borrowed_primary) {
  CUcontext primary = nullptr;
  must(cuInit(0));
  must(cuDevicePrimaryCtxRetain(&primary, 0));
  must(cuCtxPushCurrent(primary));
  void* address = nullptr;
  HERE(cudaMalloc(&address, 256));
  HERE(cuDevicePrimaryCtxRelease(0), primary_state());
  HERE(cudaMemset(address, 0, 256));
  HERE(cuDevicePrimaryCtxRelease(0), primary_state());
  try_common_calls("released once too often");
}

// The first word is the path of a cudart, which stands for one that is linked into a library.
SECTION(second_runtime) {
  must(cuInit(0));
  void* other = dlopen(words.at(0).c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto allocate = reinterpret_cast<decltype(&cudaMalloc)>(dlsym(other, "cudaMalloc"));
  const auto reset = reinterpret_cast<decltype(&cudaDeviceReset)>(dlsym(other, "cudaDeviceReset"));
  void* address = nullptr;
  HERE(allocate(&address, 256));
  HERE(reset(), primary_state());
  try_common_calls("first used after its reset");
  HERE(allocate(&address, 256));
  HERE(cudaMemset(address, 0, 256));
  HERE(reset(), primary_state());
  try_common_calls("after its reset");
  HERE(cudaDeviceReset(), primary_state());
  HERE(allocate(&address, 256), primary_state());
  HERE(cudaFree(address));
}

SECTION(errors) {
  void* address = nullptr;
  HERE((cudaSetDevice(999), cudaPeekAtLastError()));
  HERE((cudaSetDevice(999), cudaGetLastError()));
  HERE((cudaSetDevice(999), cudaSetDevice(0)));
  HERE((cudaSetDevice(999), cudaMalloc(nullptr, 1)));
  HERE(cudaMalloc(&address, std::size_t{1} << 50U), address);
  for (int code = 0; code <= 1000; ++code) {
    const auto error = static_cast<cudaError_t>(code);
    turn({code});
    // cuhitch has words of its own for the codes that the driver lacks.
    const char* text = nullptr;
    const bool is_drivers = cuGetErrorString(static_cast<CUresult>(code), &text) == CUDA_SUCCESS;
    HERE(cudaSuccess, cudaGetErrorName(error), is_drivers ? cudaGetErrorString(error) : "");
  }
  turn({});
  transcript::launch_faulting_kernel();
  HERE(cudaDeviceSynchronize());
  HERE(cudaGetLastError());
  try_common_calls("faulted");
  ALONE(cudaPeekAtLastError());
  ALONE(cudaFree(nullptr));
  ALONE(cudaSetDevice(0));
  HERE(cudaSetDevice(0));
  HERE(cudaDeviceReset(), primary_state());
  try_common_calls("faulted and reset");
}

SECTION(devices) {
  int count = 0;
  int number = 0;
  must(cudaGetDeviceCount(&count));
  for (const int device : {-1, 0, 1, count, 999}) {
    cudaDeviceProp properties{};
    char bus[32] = {};
    turn({device});
    ALONE(cudaGetDeviceProperties(&properties, device), +properties.name);
    for (std::size_t at = sizeof properties.name; device == 0 && at < sizeof properties; at += 4) {
      std::memcpy(&number, reinterpret_cast<char*>(&properties) + at, sizeof number);
      TRANSCRIPT_STEP(false, "cudaDeviceProp at " + std::to_string(at), 0, number);
    }
    ALONE(cudaGetDeviceProperties(nullptr, device));
    ALONE(cudaDeviceGetPCIBusId(bus, sizeof bus, device), +bus);
    ALONE(cudaDeviceGetPCIBusId(bus, 4, device));
    ALONE(cudaDeviceGetByPCIBusId(&(number = -7), bus), number);
    ALONE(cudaDeviceGetAttribute(&(number = -7), cudaDevAttrWarpSize, device), number);
    ALONE(cudaDeviceCanAccessPeer(&(number = -7), 0, device), number);
    ALONE(cudaDeviceCanAccessPeer(&(number = -7), device, device), number);
    ALONE(cudaDeviceGetP2PAttribute(&(number = -7), cudaDevP2PAttrAccessSupported, 0, device),
          number);
    ALONE(cudaDeviceEnablePeerAccess(device, 1));
    ALONE(cudaDeviceEnablePeerAccess(device, 0));
    ALONE(cudaDeviceDisablePeerAccess(device));
    ALONE(cudaSetDevice(device));
  }
  for (int attribute = 0; attribute < 180; ++attribute) {
    turn({attribute});
    HERE(cudaDeviceGetAttribute(&(number = -7), cudaDeviceAttr(attribute), 0), number);
  }
  for (int choice = 0; choice < 8; ++choice) {
    std::size_t size = 0;
    cudaFuncCache cache{};
    turn({choice});
    ALONE(cudaDeviceSetLimit(cudaLimit(choice), 64));
    ALONE(cudaDeviceGetLimit(&size, cudaLimit(choice)), size);
    ALONE(cudaDeviceSetCacheConfig(cudaFuncCache(choice % 4)));
    ALONE(cudaDeviceGetCacheConfig(&cache), cache);
  }
  turn({});
  ALONE(cudaDeviceGetStreamPriorityRange(&count, &number), count, number);
  ALONE(cudaProfilerStop());
  ALONE(cudaProfilerStart());
  ALONE(cudaProfilerStop());
  for (const char* name : {"cuMemAlloc", "cuMemcpy", "cuNothing"}) {
    for (const unsigned flags : {0, 1, 2, 9}) {
      void* address = nullptr;
      void* plain = nullptr;
      cudaDriverEntryPointQueryResult found{};
      turn({name, flags});
      ALONE(cudaGetDriverEntryPointByVersion(name, &plain, 12000, 1, &found), plain, found);
      ALONE(cudaGetDriverEntryPoint(name, &address, flags, &found), address == plain, found);
      ALONE(cudaGetDriverEntryPoint_ptsz(name, &address, flags, &found), address == plain, found);
    }
  }
}

SECTION(libraries) {
  constexpr const char* code =
      ".version 7.0\n.target sm_50\n.address_size 64\n"
      ".visible .global .u32 value = 42;\n.visible .entry nothing() { ret; }";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  void* address = nullptr;
  std::size_t size = 0;
  unsigned number = 0;
  ALONE(cudaLibraryLoadFromFile(&library, "/no/file", nullptr, nullptr, 0, nullptr, nullptr, 0));
  ALONE(cudaLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0), library);
  ALONE(cudaLibraryGetKernelCount(&number, library), number);
  ALONE(cudaLibraryEnumerateKernels(&kernel, 1, library), kernel);
  ALONE(cudaLibraryGetKernel(&kernel, library, "nothing"), kernel);
  ALONE(cudaLibraryGetKernel(&kernel, library, "absent"));
  ALONE(cudaLibraryGetGlobal(&address, &size, library, "value"), size);
  ALONE(cudaMemcpy(&number, address, size, cudaMemcpyDefault), number);
  ALONE(cudaLibraryGetManaged(&address, &size, library, "absent"));
  ALONE(cudaLibraryGetUnifiedFunction(&address, library, "absent"));
  ALONE(cudaLibraryUnload(library));
  ALONE(cudaLogsCurrent(&number, 0));
}
