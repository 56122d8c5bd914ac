#include "memory/staging.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "context/driver.hpp"
#include "context/lock_order.hpp"
#include "dispatch/calls.hpp"
#include "platform/immortal.hpp"
#include "platform/process.hpp"
#include "platform/threads.hpp"

namespace hitch::device {
namespace {

// Each thread has two chunks: the device works on one while the thread does on the other.
constexpr std::uint64_t chunk_bytes = std::uint64_t{1} << 20U;
constexpr unsigned most_threads = 16;
constexpr unsigned usual_threads = 12;
// Pinning the chunks takes as long as the driver needs for about this much.
constexpr std::uint64_t bytes_before_staging = std::uint64_t{64} << 20U;

// Pinned for every context, but it goes with the one that made it.
class Chunks final : public ContextObject {
 public:
  using ContextObject::ContextObject;

  char* memory = nullptr;
  unsigned thread_count = 0;

 private:
  Result<> release_native() override { return HITCH_DRIVER(cuMemFreeHost, memory); }
};

// Threads are started for each copy, so that none is there at a fork or at exit.
struct Staging {
  // Only ever tried: a second copy at the same time is left to the driver.
  OrderedMutex mutex{LockRank::staging};
  std::unique_ptr<Chunks> chunks;
  std::uint64_t bytes_seen = 0;
};

unsigned thread_limit() {
  const auto asked = platform::variable("CUHITCH_COPY_THREADS");
  const long number = asked ? std::strtol(asked->c_str(), nullptr, 10) : 0;
  if (number > 0) return static_cast<unsigned>(std::min<long>(number, most_threads));
  const unsigned processors = platform::idle_processors();
  // With fewer, the gain is lost to the start of the threads and to the rest of the program.
  return processors >= 4 ? std::min(processors, usual_threads) : 1;
}

// Such a device reads pageable memory as fast as any.
bool shares_host_memory(std::int32_t device) {
  return std::ranges::any_of(
      std::array{CU_DEVICE_ATTRIBUTE_INTEGRATED,
                 CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES},
      [&](CUdevice_attribute attribute) {
        const auto value = device_attribute(device, attribute);
        return value && *value != 0;
      });
}

// One thread's part in a copy: it takes the next chunk until none is left. All use the default
// stream, as the driver's copy does. Any other could share one of the device's few queues with an
// unrelated stream, and wait for that.
class Mover {
 public:
  Mover(const StagedCopy& copy, std::atomic<std::uint64_t>& next, char* memory)
      : copy_(copy), next_(next), sides_{{{memory}, {memory + chunk_bytes}}} {}
  Mover(const Mover&) = delete;
  Mover& operator=(const Mover&) = delete;
  ~Mover() {
    // After a failure, the device may still be at work on the chunks.
    if (sides_[0].size + sides_[1].size != 0) {
      static_cast<void>(HITCH_RAW(cuStreamSynchronize, nullptr));
    }
    for (const Side& side : sides_) {
      if (side.event != nullptr) static_cast<void>(HITCH_RAW(cuEventDestroy, side.event));
    }
  }

  bool run() {
    for (Side& side : sides_) {
      if (HITCH_RAW(cuEventCreate, &side.event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
        return false;
      }
    }
    for (std::size_t turn = 0;; turn ^= 1U) {
      Side& side = sides_[turn];
      if (!finish(side)) return false;
      side.offset = next_.fetch_add(chunk_bytes);
      if (side.offset >= copy_.size) return finish(sides_[turn ^ 1U]);
      side.size = std::min(chunk_bytes, copy_.size - side.offset);
      if (!start(side)) return false;
    }
  }

 private:
  struct Side {
    char* memory;
    CUevent event = nullptr;
    std::uint64_t offset = 0;
    // 0 unless the device has been given work on it.
    std::uint64_t size = 0;
  };

  bool start(const Side& side) {
    const CUdeviceptr device = copy_.device + side.offset;
    const auto pinned = reinterpret_cast<CUdeviceptr>(side.memory);
    if (copy_.is_upload) std::memcpy(side.memory, copy_.host + side.offset, side.size);
    return HITCH_RAW(cuMemcpyAsync, copy_.is_upload ? device : pinned,
                     copy_.is_upload ? pinned : device, side.size, nullptr) == CUDA_SUCCESS &&
           HITCH_RAW(cuEventRecord, side.event, nullptr) == CUDA_SUCCESS;
  }

  bool finish(Side& side) const {
    if (side.size == 0) return true;
    if (HITCH_RAW(cuEventSynchronize, side.event) != CUDA_SUCCESS) return false;
    const std::uint64_t size = std::exchange(side.size, 0);
    if (!copy_.is_upload) std::memcpy(copy_.host + side.offset, side.memory, size);
    return true;
  }

  const StagedCopy& copy_;
  std::atomic<std::uint64_t>& next_;
  std::array<Side, 2> sides_;
};

// Gives a hold on the context of the chunks.
ContextHold hold_chunks(Staging& staging, const Context& context, unsigned thread_count) {
  if (staging.chunks) {
    auto hold = ContextHold::take(staging.chunks->context());
    if (hold) return std::move(*hold);
    if (hold.failure().status() != CUHITCH_ERROR_CONTEXT_LOST) return {};
    staging.chunks.reset();
  }
  auto hold = ContextHold::take(context);
  auto chunks = std::make_unique<Chunks>(context);
  void* memory = nullptr;
  if (!hold || HITCH_RAW(cuMemHostAlloc, &memory, 2 * chunk_bytes * thread_count,
                         CU_MEMHOSTALLOC_PORTABLE) != CUDA_SUCCESS) {
    staging.bytes_seen = 0;
    return {};
  }
  chunks->memory = static_cast<char*>(memory);
  chunks->thread_count = thread_count;
  staging.chunks = std::move(chunks);
  return std::move(*hold);
}

}  // namespace

bool copy_staged(const Context& context, const StagedCopy& copy) {
  const unsigned limit = thread_limit();
  if (limit == 1 || shares_host_memory(context.device)) return false;
  // Before the lock, since this may take long.
  if (HITCH_RAW(cuStreamSynchronize, nullptr) != CUDA_SUCCESS) return false;
  auto& staging = platform::immortal<Staging>();
  const std::unique_lock lock(staging.mutex, std::try_to_lock);
  if (!lock) return false;
  staging.bytes_seen += copy.size;
  if (staging.bytes_seen < bytes_before_staging) return false;
  const ContextHold hold = hold_chunks(staging, context, limit);
  if (!hold) return false;

  const auto count = static_cast<unsigned>(std::min<std::uint64_t>(
      {limit, staging.chunks->thread_count, copy.size / (2 * chunk_bytes)}));
  std::atomic<std::uint64_t> next{0};
  std::atomic<bool> has_failed{false};
  CUcontext current = nullptr;
  if (HITCH_RAW(cuCtxGetCurrent, &current) != CUDA_SUCCESS) return false;
  platform::run_with_helpers(count, [&](unsigned number) {
    if (number != 0 && HITCH_RAW(cuCtxSetCurrent, current) != CUDA_SUCCESS) return;
    const RelaxedCapture relaxed;
    if (!Mover(copy, next, staging.chunks->memory + (2 * chunk_bytes * number)).run()) {
      has_failed = true;
    }
  });
  return !has_failed;
}

Result<> release_staging() {
  auto& staging = platform::immortal<Staging>();
  const std::unique_lock lock(staging.mutex, std::try_to_lock);
  if (!lock || !staging.chunks) return {};
  staging.bytes_seen = 0;
  return std::exchange(staging.chunks, nullptr)->release();
}

}  // namespace hitch::device
