// The fake driver's state. It is strict: where the real driver would crash or corrupt memory, it
// says why and aborts. Each of NVIDIA's functions begins with one of the FAKE_CALL macros.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace fake {

inline constexpr std::size_t device_memory = std::size_t{8} << 30U;

struct Context {
  int device = 0;
  bool is_primary = false;
  bool is_alive = false;
  unsigned long long id = 0;
  unsigned flags = 0;
  int retains = 0;
  CUresult fault = CUDA_SUCCESS;
  std::vector<Context*> peers;
};

// Anything with a handle. It goes when its context does, unless that is null.
struct Resource {
  virtual ~Resource() = default;
  Context* context = nullptr;
  void* handle = nullptr;
};

using Work = std::function<void()>;

struct Stream : Resource {
  unsigned flags = 0;
  int priority = 0;
  // While it is capturing, enqueue() adds to `captured`, and an unsafe call sets `is_spoiled`.
  bool is_capturing = false;
  bool is_spoiled = false;
  unsigned long long capture_id = 0;
  std::vector<Work> captured;
  // Its graph, from the start of the capture.
  void* graph = nullptr;
};

struct Allocation {
  enum class Kind : std::uint8_t { device, managed, pinned, registered, pooled };

  Kind kind = Kind::device;
  std::size_t size = 0;
  // Null for pool memory, which outlives contexts.
  Context* context = nullptr;
  int device = 0;
  unsigned long long id = 0;
  void* pool = nullptr;
};

struct Queued {
  Context* context;
  CUstream stream;
  bool is_non_blocking;
  Work work;
};

struct State {
  State();

  std::recursive_mutex mutex;
  int version;
  int device_count;
  int capability;
  CUresult init_result;
  bool is_initialised = false;
  bool is_forked = false;
  bool is_holding_work = false;
  unsigned long long last_id = 0;

  // The primary ones come first. None is ever removed.
  std::vector<std::unique_ptr<Context>> contexts;
  std::map<const void*, std::unique_ptr<Resource>> resources;
  std::map<CUdeviceptr, Allocation> allocations;
  std::list<Queued> queue;
  // Pools, which are never destroyed.
  int permanent_resources = 0;
  // By device.
  std::map<int, int> pools_made;
  // By pool, the bytes that cuMemFree took back: the real driver goes on counting them as used.
  std::map<const void*, std::size_t> still_counted;

  std::map<std::string, int, std::less<>> call_counts;
  std::string failing_function;
  bool fails_reaper = false;
  int calls_until_failure = 0;
  CUresult failure = CUDA_SUCCESS;
  const char* failed_call = nullptr;
};

State& state();
[[noreturn]] void crash(const char* reason);

enum class Needs : std::uint8_t { nothing, initialisation, context };

// Counts the call, and gives the code with which it must fail, if any.
CUresult admit(const char* function, Needs needs);

// The top of the thread's stack, alive or not; null if it is empty.
Context* current_context();
Context& find_context(CUcontext handle);
bool is_device(int device);

// Makes a resource of the current context. No handle is ever given out twice.
template <class T>
T& create() {
  auto resource = std::make_unique<T>();
  T& made = *resource;
  made.context = current_context();
  made.handle = reinterpret_cast<void*>(0x100000 + (++state().last_id * 16));
  state().resources[made.handle] = std::move(resource);
  return made;
}

template <class T>
T& find(const void* handle) {
  const auto found = state().resources.find(handle);
  T* resource = found != state().resources.end() ? dynamic_cast<T*>(found->second.get()) : nullptr;
  if (resource == nullptr) crash("a stale, made-up or wrong-kind handle");
  return *resource;
}

template <class T>
void destroy(const void* handle) {
  find<T>(handle);
  state().resources.erase(handle);
}

// Null for the default streams.
Stream* find_stream(CUstream handle);
Context* context_of(CUstream stream);

// Runs the work now, unless the stream is capturing or work is being held.
void enqueue(CUstream stream, Work work);
void finish_stream(CUstream stream);
void finish_work(const std::function<bool(const Queued&)>& is_wanted);
void finish_context(const Context* context);

// For a call that a capture forbids: spoils every capture, unless the thread's mode is relaxed.
CUresult check_unsafe_call();
// For a call that no mode allows.
CUresult spoil_captures();

// Memory of the current context, backed by host memory; 0 if the device has no room.
CUdeviceptr allocate(Allocation::Kind kind, std::size_t size, int device);
void deallocate(CUdeviceptr address);
// The allocation that holds the address, or null.
const std::pair<const CUdeviceptr, Allocation>* find_allocation(CUdeviceptr address);

}  // namespace fake

#define FAKE_TRY(...)                                                          \
  do {                                                                         \
    if (const CUresult fake_code = (__VA_ARGS__); fake_code != CUDA_SUCCESS) { \
      return fake_code;                                                        \
    }                                                                          \
  } while (false)

// In a forked child the lock may be held for ever, so that check comes first.
#define FAKE_CALL_NEEDING(function, needs)                          \
  if (::fake::state().is_forked) return CUDA_ERROR_NOT_INITIALIZED; \
  const std::scoped_lock fake_lock(::fake::state().mutex);          \
  FAKE_TRY(::fake::admit(function, ::fake::Needs::needs))

// After cuInit; and also with a current context that is alive and has had no fault.
#define FAKE_CALL(function) FAKE_CALL_NEEDING(#function, initialisation)
#define FAKE_CALL_IN_CONTEXT(function) FAKE_CALL_NEEDING(#function, context)
