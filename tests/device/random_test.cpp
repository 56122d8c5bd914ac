// Seeded random calls, valid and invalid, from many threads that share and destroy their objects.
#include <atomic>
#include <cstdio>
#include <mutex>
#include <random>
#include <shared_mutex>

#include "device/calls.hpp"

namespace on_device {
namespace {

constexpr int thread_count = 16;

// For each role, the handles that any thread may use, replace and destroy at any time.
using SharedHandles = std::array<std::array<std::atomic<std::uint64_t>, 4>, roles.size()>;

std::shared_mutex no_capture;

struct Tally {
  std::atomic<int> succeeded{0};
  std::atomic<int> refused{0};
  // Calls that met a handle which another thread had just destroyed or reset.
  std::atomic<int> raced{0};
};

struct Mix {
  int resets = 0;
  bool favours_pools = false;
};

bool allocates_from_a_pool(const Call& call) {
  return call.name == "cuhitch_buffer_create_async";
}

bool is_slow(const Call& call) {
  return call.output.destroy != nullptr || call.name == "cuhitch_device_get_info" ||
         call.name == "cuhitch_device_get_memory" || call.name == "cuhitch_device_set_flags" ||
         call.name == "cuhitch_pool_trim" || call.name == "cuhitch_device_trim";
}

// A reset is refused while another thread has a loan of pinned memory.
cuhitch_status reset_between_loans() {
  while (true) {
    const cuhitch_status status = cuhitch_device_reset(0);
    if (status != CUHITCH_ERROR_INVALID_STATE) return status;
    std::this_thread::yield();
  }
}

class Caller {
 public:
  Caller(unsigned seed, SharedHandles& shared, Tally& tally, Mix mix)
      : random_(seed),
        shared_(shared),
        tally_(tally),
        resets_(mix.resets),
        favours_pools_(mix.favours_pools) {}

  void run(int call_count, bool does_resets) {
    if (resets_ == 0) address_ = info_of(maker_.new_buffer(call_size)).device_address;
    for (int done_resets = 0; made_ < call_count && !testing::Test::HasFailure();) {
      if (does_resets && made_ > call_count / (resets_ + 1) * (done_resets + 1) &&
          done_resets < resets_) {
        judge(++done_resets % 2 == 0 ? reset_between_loans() : cuDevicePrimaryCtxReset(0));
      }
      const std::size_t choice = below(100);
      if (choice < 4) {
        replace_shared_object();
      } else if (choice < 6) {
        pass_data_through_own_objects();
      } else if (choice < 9) {
        pass_data_through_garbage();
      } else {
        make_listed_call(choice < 30);
      }
    }
    // Another thread may have taken over the garbage that holds a token.
    for (int tries = 0; tokens_out_ != 0 && tries < 100; ++tries) {
      const std::shared_lock beside(no_capture);
      judge(cuhitch_device_synchronize(0));
      std::this_thread::sleep_for(std::chrono::milliseconds(tries));
      collect_tokens();
    }
    EXPECT_EQ(tokens_out_, 0);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  // For what takes a real driver milliseconds, and would leave no time for the rest.
  bool rarely() { return below(is_fake() ? 2 : 64) == 0; }

  // A valid call may fail only for what another thread did to a shared object.
  bool judge(cuhitch_status status, bool shares = false) {
    ++made_;
    if (status == CUHITCH_OK) {
      tally_.succeeded.fetch_add(1, std::memory_order_relaxed);
    } else if ((shares && status == CUHITCH_ERROR_INVALID_HANDLE) ||
               (resets_ != 0 && status == CUHITCH_ERROR_CONTEXT_LOST)) {
      tally_.raced.fetch_add(1, std::memory_order_relaxed);
    } else {
      ADD_FAILURE() << cuhitch_status_name(status) << ": " << cuhitch_last_error();
    }
    return status == CUHITCH_OK;
  }

  cuhitch_status create(Destroy destroy, std::uint64_t* handle) {
    if (destroy == cuhitch_stream_destroy) return cuhitch_stream_create(below(2), 0, handle);
    if (destroy == cuhitch_event_destroy) return cuhitch_event_create(below(2), handle);
    if (destroy == cuhitch_pool_destroy) return cuhitch_pool_create(0, handle);
    const std::int32_t kind = rarely() ? CUHITCH_MEMORY_PINNED : CUHITCH_MEMORY_DEVICE;
    return cuhitch_buffer_create(kind, call_size + below(65536), 0, handle);
  }

  // The handle is destroyed where others can still find it, and by two threads at once at times.
  void replace_shared_object() {
    const std::size_t role = below(roles.size());
    const Destroy destroy = roles.at(role).destroy;
    if (destroy == cuhitch_pool_destroy && !favours_pools_ && !rarely()) return;
    auto& place = shared_.at(role).at(below(4));
    std::uint64_t fresh = 0;
    if (!judge(create(destroy, &fresh))) return;
    if (below(2) == 0) judge(destroy(place.load(std::memory_order_relaxed)), true);
    const std::uint64_t old = place.exchange(fresh, std::memory_order_relaxed);
    judge(below(2) == 0 ? destroy(old) : cuhitch_drop(old), true);
  }

  void pass_data_through_own_objects() {
    const Bytes sent(1 + below(4096), static_cast<std::uint8_t>(random_()));
    Bytes received(sent.size());
    cuhitch_stream stream = 0;
    cuhitch_buffer buffer = 0;
    if (judge(cuhitch_stream_create(CUHITCH_STREAM_NON_BLOCKING, 0, &stream)) &&
        judge(cuhitch_buffer_create_async(0, sent.size(), stream, &buffer)) &&
        judge(cuhitch_buffer_write_async(buffer, 0, sent.data(), sent.size(), stream)) &&
        judge(cuhitch_buffer_read_async(buffer, 0, received.data(), sent.size(), stream)) &&
        judge(cuhitch_stream_synchronize(stream))) {
      EXPECT_EQ(received, sent);
    }
    judge(cuhitch_buffer_destroy_async(buffer, stream));
    judge(cuhitch_stream_destroy(stream));
  }

  // The source is dropped while the copy from it is queued or recorded. Were its memory handed out
  // too soon, another thread's bytes would arrive.
  void pass_data_through_garbage() {
    const auto value = static_cast<std::uint8_t>(random_());
    const std::uint64_t size = 4096 * (1 + below(4));
    const bool records = below(4) == 0 && resets_ == 0;
    Bytes received(size);
    cuhitch_stream stream = 0;
    cuhitch_buffer source = 0;
    cuhitch_buffer target = 0;
    cuhitch_graph graph = 0;
    // Waiting for the whole device, as the listed calls do, would spoil the capture.
    std::unique_lock alone(no_capture, std::defer_lock);
    if (records) alone.lock();
    bool is_fine = judge(cuhitch_stream_create(CUHITCH_STREAM_NON_BLOCKING, 0, &stream)) &&
                   judge(cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, size, 0, &source)) &&
                   judge(cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, size, 0, &target)) &&
                   judge(cuhitch_buffer_fill_async(source, 0, value, size, stream)) &&
                   (!records || judge(cuhitch_graph_begin_capture(stream))) &&
                   judge(cuhitch_buffer_copy_async(target, 0, source, 0, size, stream));
    if (is_fine && judge(cuhitch_keep_for_work(target, stream, keeper(), 1))) ++tokens_out_;
    judge(cuhitch_drop(source));
    if (records) {
      is_fine = is_fine && judge(cuhitch_graph_end_capture(stream, &graph));
      alone.unlock();
      is_fine = is_fine && judge(cuhitch_graph_launch(graph, stream));
      judge(cuhitch_drop(graph));
    }
    if (is_fine && judge(cuhitch_buffer_read_async(target, 0, received.data(), size, stream)) &&
        judge(cuhitch_stream_synchronize(stream))) {
      EXPECT_EQ(received, Bytes(size, value));
    }
    judge(cuhitch_drop(stream));
    judge(cuhitch_drop(target));
    collect_tokens();
  }

  [[nodiscard]] std::uint64_t keeper() const { return reinterpret_cast<std::uintptr_t>(this); }

  void collect_tokens() {
    std::array<std::uint64_t, 1024> tokens{};
    tokens_out_ -= ask<std::uint64_t>(cuhitch_collect, keeper(), tokens.data(), tokens.size());
  }

  const Call& choose_call() {
    const bool wants_pool = favours_pools_ && below(5) == 0;
    while (true) {
      const Call& call = calls[below(calls.size())];
      if (!wants_pool || call.takes("o.pool") || allocates_from_a_pool(call)) return call;
    }
  }

  void make_listed_call(bool spoils) {
    const Call& call = choose_call();
    // Nothing can check a bare address, which a reset frees.
    if (resets_ != 0 && call.takes("o.address")) return;
    const bool is_favoured = favours_pools_ && allocates_from_a_pool(call) && below(8) == 0;
    if (!spoils && is_slow(call) && !is_favoured && !rarely()) return;
    Objects objects{.address = address_, .host = page_.get()};
    for (std::size_t role = 0; role < roles.size(); ++role) {
      objects.*roles.at(role).member =
          shared_.at(role).at(below(4)).load(std::memory_order_relaxed);
    }
    std::shared_lock beside(no_capture, std::defer_lock);
    if (call.name == "cuhitch_device_synchronize" || call.name == "cuhitch_buffer_synchronize") {
      beside.lock();
    }
    if (spoils) return make_invalid_call(call, objects);
    const cuhitch_status status = call(objects);
    if (status == CUHITCH_ERROR_INVALID_STATE && call.name == "cuhitch_event_elapsed_time") return;
    judge(status, call.takes_a_handle());
  }

  void make_invalid_call(const Call& call, Objects objects) {
    const HandleRole& role = roles.at(below(roles.size()));
    cuhitch_status status = CUHITCH_OK;
    if (call.takes(role.name)) {
      // Rubbish, a generation from the far future, or another kind.
      std::uint64_t& handle = objects.*role.member;
      const std::array wrong{random_() | (1ULL << 63U), handle ^ (1ULL << 56U),
                             handle ^ (1ULL << 49U)};
      handle = wrong.at(below(wrong.size()));
      status = call(objects);
      EXPECT_GIVES(role.destroy(handle), CUHITCH_ERROR_INVALID_HANDLE);
      if (resets_ == 0 || status != CUHITCH_ERROR_CONTEXT_LOST) {
        EXPECT_GIVES(status, CUHITCH_ERROR_INVALID_HANDLE, call.name);
      }
    } else if (call.output.size != 0) {
      EXPECT_GIVES(call(objects, nullptr), CUHITCH_ERROR_INVALID_ARGUMENT, call.name);
    } else {
      return;
    }
    ++made_;
    tally_.refused.fetch_add(1, std::memory_order_relaxed);
  }

  std::mt19937_64 random_;
  SharedHandles& shared_;
  Tally& tally_;
  int resets_;
  bool favours_pools_;
  int made_ = 0;
  std::uint64_t tokens_out_ = 0;
  std::unique_ptr<Page> page_ = std::make_unique<Page>();
  Maker maker_;
  void* address_ = nullptr;
};

void call_at_random(unsigned seed, int call_count, Mix mix = {}) {
  Maker maker;
  EXPECT_OK(
      cuhitch_pool_set_attribute(maker.make(cuhitch_pool_destroy, cuhitch_pool_get_default, 0),
                                 CUHITCH_POOL_RELEASE_THRESHOLD, UINT64_MAX));
  SharedHandles shared{};
  Tally tally;
  // mingw-w64 makes this mutex at its first use, and fails if two threads are the first.
  no_capture.lock();
  no_capture.unlock();
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (unsigned index = 0; index < thread_count; ++index) {
    threads.emplace_back([&, index] {
      Caller((seed * thread_count) + index, shared, tally, mix)
          .run(call_count / thread_count, index == 0);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (std::size_t role = 0; role < roles.size(); ++role) {
    for (const auto& handle : shared.at(role)) EXPECT_OK(roles.at(role).destroy(handle));
  }
  std::printf("seed %u: %d calls succeeded, %d were refused, %d met a handle that had just ended\n",
              seed, tally.succeeded.load(), tally.refused.load(), tally.raced.load());
  EXPECT_GT(tally.succeeded, call_count / 4);
  EXPECT_GT(tally.refused, call_count / 20);
}

std::uint64_t settled_free_memory() {
  Maker maker;
  EXPECT_OK(cuhitch_device_synchronize(0));
  EXPECT_OK(cuhitch_device_trim(0));
  EXPECT_OK(cuhitch_pool_trim(maker.make(cuhitch_pool_destroy, cuhitch_pool_get_default, 0), 0));
  std::uint64_t free_size = 0;
  ask<std::uint64_t>(cuhitch_device_get_memory, 0, &free_size);
  return free_size;
}

using RandomCalls = OnDevice;

TEST_F(RandomCalls, GiveTheRightStatusesAndLeaveMemoryAsItWas) {
  const std::uint64_t cold = settled_free_memory();
  // A real driver sets aside some memory for good when it first meets each kind of work.
  call_at_random(1, is_fake() ? 10'000 : 100'000);
  std::uint64_t before = 0;
  std::uint64_t after = settled_free_memory();
  // It takes a further 2 MiB at a new peak of work in flight, but a leak would show in every round.
  for (unsigned round = 0; round < (is_fake() ? 1 : 3) && after != before; ++round) {
    before = after;
    call_at_random(2, is_fake() ? 40'000 : 1'000'000);
    after = settled_free_memory();
  }
  std::printf("free memory: %s cold, %s before, %s after\n", std::to_string(cold).c_str(),
              std::to_string(before).c_str(), std::to_string(after).c_str());
  EXPECT_EQ(after, before);
}

// With cuMemPoolDestroy, driver 580 hangs or crashes within 50,000 calls of this mix.
TEST_F(RandomCalls, EndWhenPoolsComeAndGoOften) {
  call_at_random(4, is_fake() ? 10'000 : 300'000, {.favours_pools = true});
}

TEST_F(RandomCalls, SurviveResetsInTheirMidst) {
  call_at_random(3, 40'000, {.resets = is_fake() ? 20 : 4});
  settled_free_memory();
  if (is_fake()) Maker().take_every_pool();
}

}  // namespace
}  // namespace on_device
