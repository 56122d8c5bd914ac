// What only a fake driver can show: several devices, an old driver, and a failure of each call.
#include <optional>

#include "device/calls.hpp"

namespace on_device {
namespace {

// The first two devices are peers, and the third has none.
using SeveralDevices = OnDevice;
using InjectedFailure = OnDevice;
using FirstCall = InChild;
using OldDriver = OnDevice;

constexpr CUresult injected = CUDA_ERROR_OPERATING_SYSTEM;

TEST_F(SeveralDevices, AreChosenByEachThreadForItself) {
  EXPECT_EQ(ask<std::int32_t>(cuhitch_device_count), 3);
  EXPECT_OK(cuhitch_device_set_current(1));
  EXPECT_EQ(ask<std::int32_t>(cuhitch_device_get_current), 1);
  EXPECT_EQ(info_of(new_buffer(1)).device, 1);
  EXPECT_EQ(ask<cuhitch_stream_info>(cuhitch_stream_get_info, 0).device, 1);
  on_new_thread([&] { EXPECT_EQ(info_of(new_buffer(1)).device, 0); });
  EXPECT_STREQ(ask<cuhitch_device_info>(cuhitch_device_get_info, 2).name, "Fake GPU 2");
}

TEST_F(SeveralDevices, FollowAContextThatAnotherLibraryMadeCurrent) {
  CUcontext primary = nullptr;
  ASSERT_OK(cuDevicePrimaryCtxRetain(&primary, 2));
  ASSERT_OK(cuCtxSetCurrent(primary));
  EXPECT_EQ(ask<std::int32_t>(cuhitch_device_get_current), 2);
  const cuhitch_buffer buffer = new_buffer_of({1});
  ASSERT_OK(cuDevicePrimaryCtxRelease(2));
  EXPECT_EQ(info_of(buffer).device, 2);
  EXPECT_EQ(content_of(buffer), Bytes{1});
}

TEST_F(SeveralDevices, HaveObjectsThatWorkWhileAnotherIsCurrent) {
  Page page;
  const Objects objects = make_objects(*this, page);
  for (const Call& call : calls) {
    if (call.name == "cuhitch_device_set_current") continue;
    EXPECT_OK(cuhitch_device_set_current(1));
    CUcontext before = current_context();
    EXPECT_OK(call(objects)) << call.name;
    EXPECT_EQ(current_context(), before) << call.name;
  }
  destroy_all();
  EXPECT_EQ(ask<std::int32_t>(cuhitch_device_get_current), 1);
}

TEST_F(SeveralDevices, OwnWhatIsWrappedOrTakenFromTheirPools) {
  EXPECT_OK(cuhitch_device_set_current(1));
  void* address = info_of(new_buffer(4)).device_address;
  CUstream native = native_of(new_stream());
  EXPECT_OK(cuhitch_device_set_current(0));
  EXPECT_EQ(info_of(buffer_from(cuhitch_buffer_wrap, address, 4)).device, 1);
  const cuhitch_stream stream = make(cuhitch_stream_destroy, cuhitch_stream_wrap, native);
  EXPECT_EQ(ask<cuhitch_stream_info>(cuhitch_stream_get_info, stream).device, 1);
  EXPECT_EQ(info_of(buffer_from(cuhitch_buffer_create_async, 0, 4, stream)).device, 1);
  EXPECT_EQ(info_of(buffer_from(cuhitch_buffer_create_async, new_pool(2), 4, stream)).device, 2);

  std::uint64_t free_size = 0;
  const auto total = ask<std::uint64_t>(cuhitch_device_get_memory, 1, &free_size);
  EXPECT_EQ(total - free_size, 8U);
}

TEST_F(SeveralDevices, LoseTheirAccessToAPoolThatIsUsedAgain) {
  take_every_pool();
  const cuhitch_pool pool = new_pool();
  auto* native = static_cast<CUmemoryPool>(ask<void*>(cuhitch_pool_get_native, pool));
  CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, {1}}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  ASSERT_OK(cuMemPoolSetAccess(native, &access, 1));
  EXPECT_OK(cuhitch_pool_destroy(pool));
  EXPECT_NE(ask<void*>(cuhitch_pool_get_native, new_pool(1)), native);
  EXPECT_EQ(ask<void*>(cuhitch_pool_get_native, new_pool()), native);
  EXPECT_OK(cuMemPoolGetAccess(&access.flags, native, &access.location));
  EXPECT_EQ(access.flags, CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

TEST_F(SeveralDevices, RefuseToMixEventsAndStreams) {
  const cuhitch_event first = new_event();
  EXPECT_OK(cuhitch_device_set_current(1));
  EXPECT_GIVES(cuhitch_event_record(first, new_stream()), CUHITCH_ERROR_INVALID_ARGUMENT,
               "on device 1, and the object used with it to another context, on device 0");
  float time = 0;
  EXPECT_GIVES(cuhitch_event_elapsed_time(first, new_event(), &time),
               CUHITCH_ERROR_INVALID_ARGUMENT, "different contexts");
}

TEST_F(SeveralDevices, CopyOnlyAfterTheSourcesDefaultStream) {
  const cuhitch_buffer from = new_buffer_of({1});
  EXPECT_OK(cuhitch_device_set_current(1));
  const cuhitch_buffer to = new_buffer(1);
  const Gate gate(0);
  EXPECT_OK(cuhitch_buffer_fill_async(from, 0, 2, 1, 0));
  EXPECT_OK(cuhitch_buffer_copy(to, 0, from, 0, 1));
  EXPECT_EQ(content_of(to), Bytes{2});
}

// The fake aborts if memory is freed under the copy.
TEST_F(SeveralDevices, KeepABufferUntilAnothersStreamIsDoneWithIt) {
  Page page;
  void* address = info_of(new_buffer(4)).device_address;
  const std::function<cuhitch_buffer()> kinds[] = {
      [&] { return new_buffer(4); },
      [&] { return new_buffer(4, CUHITCH_MEMORY_PINNED); },
      [&] { return new_buffer(4, CUHITCH_MEMORY_MANAGED); },
      [&] { return buffer_from(cuhitch_buffer_create_async, 0, 4, 0); },
      [&] { return buffer_from(cuhitch_buffer_register, &page, 4, 0); },
      [&] { return buffer_from(cuhitch_buffer_wrap, address, 4); }};
  EXPECT_OK(cuhitch_device_set_current(1));
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer result = new_buffer(4);
  EXPECT_OK(cuhitch_device_set_current(0));
  for (const auto& make_buffer : kinds) {
    for (const std::string through : {"itself", "a view", "a loan"}) {
      const cuhitch_buffer buffer = make_buffer();
      cuhitch_buffer used = buffer;
      if (through == "a view") used = buffer_from(cuhitch_buffer_view, buffer, 0, 4);
      if (through == "a loan") used = buffer_from(cuhitch_buffer_lend, buffer);
      const Gate gate(stream);
      EXPECT_OK(cuhitch_buffer_copy_async(result, 0, used, 0, 4, stream));
      if (used != buffer) {
        EXPECT_OK(cuhitch_buffer_destroy(used));
      }
      EXPECT_OK(cuhitch_buffer_destroy(buffer));
      EXPECT_TRUE(is_done(stream)) << "kind " << &make_buffer - kinds << " through " << through;
    }
  }
}

TEST_F(SeveralDevices, KeepADroppedBufferUntilAnothersStreamIsDoneWithIt) {
  const cuhitch_buffer buffer = new_buffer(4);
  EXPECT_OK(cuhitch_device_set_current(1));
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const Gate gate(stream);
  EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 4, stream));
  EXPECT_OK(cuhitch_drop(buffer));
  EXPECT_FALSE(is_done(stream));
  EXPECT_OK(cuhitch_device_trim(0));
  EXPECT_TRUE(is_done(stream));
}

TEST_F(SeveralDevices, FreeOnOnesStreamBehindTheWorkOfAnother) {
  const cuhitch_stream home = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  EXPECT_OK(cuhitch_device_set_current(1));
  const cuhitch_stream away = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  for (const auto& [working, freeing] : {std::pair(home, away), std::pair(away, home)}) {
    const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, 0, 4, home);
    const Gate gate(working);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 4, working));
    EXPECT_OK(cuhitch_buffer_destroy_async(buffer, freeing));
    EXPECT_FALSE(is_done(working));
    EXPECT_OK(cuhitch_stream_synchronize(freeing));
    EXPECT_TRUE(is_done(working));
  }
}

TEST_F(SeveralDevices, FreeABufferThatOneWhichWasResetHadUsed) {
  const cuhitch_buffer plain = new_buffer(4);
  const cuhitch_buffer pooled = buffer_from(cuhitch_buffer_create_async, 0, 4, 0);
  EXPECT_OK(cuhitch_device_set_current(1));
  EXPECT_OK(cuhitch_buffer_copy_async(plain, 0, pooled, 0, 4, new_stream()));
  EXPECT_OK(cuhitch_device_reset(1));
  EXPECT_OK(cuhitch_buffer_destroy(plain));
  EXPECT_OK(cuhitch_buffer_destroy_async(pooled, 0));
}

TEST_F(SeveralDevices, MakeTheThreadsDefaultStreamWaitForAnothersEvent) {
  const cuhitch_event event = new_event();
  const Gate gate(0);
  EXPECT_OK(cuhitch_event_record(event, new_stream(CUHITCH_STREAM_NON_BLOCKING)));
  EXPECT_OK(cuhitch_device_set_current(1));
  EXPECT_OK(cuhitch_stream_wait_event(0, event));
  EXPECT_OK(cuhitch_stream_synchronize(0));
  EXPECT_EQ(ask<std::int32_t>(cuhitch_event_query, event), 1);
}

TEST_F(SeveralDevices, GiveAndTakeAwayPeerAccess) {
  EXPECT_EQ(ask<std::int32_t>(cuhitch_device_can_access_peer, 0, 1), 1);
  EXPECT_EQ(ask<std::int32_t>(cuhitch_device_can_access_peer, 0, 2), 0);
  auto* peer = static_cast<CUcontext>(ask<void*>(cuhitch_device_get_context, 1));
  for (const std::int32_t enabled : {1, 1})
    EXPECT_OK(cuhitch_device_set_peer_access(0, 1, enabled));
  EXPECT_EQ(cuCtxEnablePeerAccess(peer, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  for (const std::int32_t enabled : {0, 0})
    EXPECT_OK(cuhitch_device_set_peer_access(0, 1, enabled));
  EXPECT_EQ(cuCtxDisablePeerAccess(peer), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  EXPECT_GIVES(cuhitch_device_set_peer_access(0, 2, 1), CUHITCH_ERROR_INVALID_ARGUMENT, "peer");
}

TEST_F(SeveralDevices, AreResetOneAtATime) {
  const cuhitch_buffer kept = new_buffer_of({1});
  EXPECT_OK(cuhitch_device_set_current(1));
  const cuhitch_buffer lost = new_buffer(1);
  EXPECT_OK(cuhitch_device_reset(1));
  EXPECT_GIVES(cuhitch_buffer_copy(kept, 0, lost, 0, 1), CUHITCH_ERROR_CONTEXT_LOST, "device 1");
  EXPECT_EQ(content_of(kept), Bytes{1});
  EXPECT_EQ(info_of(new_buffer(1)).device, 1);
}

TEST_F(SeveralDevices, SayWhenAnotherThreadDestroyedTheCurrentContext) {
  CUcontext own = nullptr;
  ASSERT_OK(cuCtxCreate(&own, nullptr, 0, 1));
  EXPECT_EQ(info_of(new_buffer(1)).device, 1);
  on_new_thread([&] { EXPECT_OK(cuCtxDestroy(own)); });
  cuhitch_stream stream = 0;
  EXPECT_GIVES(cuhitch_stream_create(0, 0, &stream), CUHITCH_ERROR_CONTEXT_LOST, "choose another");
  EXPECT_OK(cuhitch_device_set_current(0));
  new_stream();
}

// The status of `work` with its nth driver call failing; nothing if it makes fewer calls.
std::optional<cuhitch_status> with_failure_at(int nth,
                                              const std::function<cuhitch_status()>& work) {
  FAKE(fake_fail_call)(nullptr, nth, injected);
  const cuhitch_status status = work();
  const bool has_struck = FAKE(fake_failed_call)() != nullptr;
  FAKE(fake_fail_call)(nullptr, 0, 0);
  if (has_struck) return status;
  EXPECT_OK(status);
  return std::nullopt;
}

bool can_do_without_a_call(const Call& call) {
  return call.name.starts_with("cuhitch_pool_") || call.name.ends_with("_synchronize") ||
         call.name == "cuhitch_device_trim" || call.name == "cuhitch_stream_wait_stream" ||
         call.name == "cuhitch_device_get_memory" || call.output.destroy == cuhitch_buffer_destroy;
}

TEST_F(InjectedFailure, OfEachDriverCallIsReportedAndLeaksNothing) {
  Page page;
  std::vector<Call> all = calls;
  all.push_back(ON_DEVICE_CALL(shape::none, device_set_peer_access, 0, 1, 1));
  all.push_back(ON_DEVICE_CALL(shape::none, device_set_peer_access, 0, 1, 0));
  int failures = 0;
  // An earlier test may have left a free to be marked, and an event that is not destroyed stays.
  EXPECT_OK(cuhitch_device_trim(0));
  // It frees what it makes for the wait, and what a driver refuses to free stays.
  std::erase_if(all, [](const Call& call) { return call.name == "cuhitch_buffer_synchronize"; });
  for (const Call& call : all) {
    const std::string named = call.name.substr(0, call.name.rfind("_on"));
    for (const std::int32_t device : {0, 1}) {
      for (int nth = 1;; ++nth, ++failures) {
        SCOPED_TRACE(call.name + ", driver call " + std::to_string(nth));
        destroy_all();
        EXPECT_OK(cuhitch_device_set_current(0));
        const Objects objects = make_objects(*this, page);
        EXPECT_OK(cuhitch_device_set_current(device));
        CUcontext before = current_context();
        const int live = FAKE(fake_live_objects)();
        Output output(call.output);
        const auto status = with_failure_at(nth, [&] { return call(objects, output.data()); });
        if (!status) break;
        // A spare pool that cannot be cleaned is passed over, and garbage can go another time.
        if (*status == CUHITCH_OK && can_do_without_a_call(call)) continue;
        EXPECT_GIVES(*status, from_driver(injected), named);
        EXPECT_TRUE(output.is_zero());
        EXPECT_EQ(FAKE(fake_live_objects)(), live);
        EXPECT_EQ(current_context(), before);
        EXPECT_OK(cuhitch_stream_synchronize(objects.stream));
      }
    }
  }
  EXPECT_GT(failures, 300);
  destroy_all();
  take_every_pool();
  FAKE(fake_fail_call)("cuMemPoolCreate", 1, injected);
  cuhitch_pool pool = 0;
  EXPECT_GIVES(cuhitch_pool_create(0, &pool), from_driver(injected), "cuMemPoolCreate");
}

TEST_F(InjectedFailure, InCleaningASparePoolGivesAnotherAndKeepsThatOne) {
  take_every_pool();
  const cuhitch_pool spare = new_pool();
  void* native = ask<void*>(cuhitch_pool_get_native, spare);
  EXPECT_OK(cuhitch_pool_destroy(spare));
  FAKE(fake_fail_call)("cuMemPoolSetAttribute", 1, injected);
  EXPECT_NE(ask<void*>(cuhitch_pool_get_native, new_pool()), native);
  EXPECT_EQ(ask<void*>(cuhitch_pool_get_native, new_pool()), native);
}

TEST_F(InjectedFailure, OfAResetLeavesHandlesUsable) {
  const cuhitch_buffer buffer = new_buffer_of({1});
  FAKE(fake_fail_call)("cuDevicePrimaryCtxReset", 1, injected);
  EXPECT_GIVES(cuhitch_device_reset(0), from_driver(injected), "cuDevicePrimaryCtxReset");
  EXPECT_EQ(content_of(buffer), Bytes{1});
}

// What the driver refuses to free stays until its context goes, and no longer.
TEST_F(InjectedFailure, InAReleaseIsReportedUnlessAllWasGivenBack) {
  Page page;
  const Destroy destroy_async = [](cuhitch_buffer buffer) {
    return cuhitch_buffer_destroy_async(buffer, 0);
  };
  for (const Call& call : calls) {
    if (call.output.destroy == nullptr) continue;
    std::vector releases{call.output.destroy};
    if (call.name == "cuhitch_buffer_create_async") releases.push_back(destroy_async);
    for (const Destroy release : releases) {
      for (int nth = 1;; ++nth) {
        SCOPED_TRACE(call.name + ", driver call " + std::to_string(nth));
        destroy_all();
        EXPECT_OK(cuhitch_device_reset(0));
        EXPECT_OK(cuhitch_device_set_current(0));
        EXPECT_EQ(FAKE(fake_live_objects)(), 0);
        const Objects objects = make_objects(*this, page);
        const auto count_objects = [&] {
          // A free behind other streams takes events, and a stream of its own.
          if (release == destroy_async) {
            EXPECT_OK(cuhitch_device_trim(0));
          }
          return FAKE(fake_live_objects)();
        };
        const int live = count_objects();
        const auto handle = ask<std::uint64_t>(call, objects);
        EXPECT_OK(cuhitch_device_set_current(1));
        const std::string last_error = cuhitch_last_error();
        bool keeps_a_mark = false;
        const auto status = with_failure_at(nth, [&] {
          const cuhitch_status released = release(handle);
          const char* failed = FAKE(fake_failed_call)();
          keeps_a_mark = release == destroy_async && failed != nullptr &&
                         std::string(failed) == "cuEventDestroy";
          return released;
        });
        EXPECT_EQ(cuhitch_last_error(), last_error);
        EXPECT_EQ(ask<std::int32_t>(cuhitch_device_get_current), 1);
        EXPECT_GIVES(release(handle), CUHITCH_ERROR_INVALID_HANDLE);
        if (!status) break;
        if (*status == CUHITCH_OK) {
          EXPECT_EQ(count_objects(), live + (keeps_a_mark ? 1 : 0));
        } else {
          EXPECT_GIVES(*status, from_driver(injected));
        }
      }
    }
  }
  destroy_all();
  take_every_pool();
}

TEST_F(FirstCall, SurvivesAFailureOfEachDriverCall) {
  // With no context current, with the primary one, and with the caller's own.
  for (const int contexts_before : {0, 1, 2}) {
    constexpr int more_than_it_makes = 20;
    for (int nth = 1; nth <= more_than_it_makes; ++nth) {
      support::in_fresh_process([&] {
        CUcontext context = nullptr;
        if (contexts_before >= 1) {
          ASSERT_OK(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
        }
        if (contexts_before == 2) {
          ASSERT_OK(cuCtxCreate(&context, nullptr, 0, 0));
        }
        cuhitch_stream stream = 0;
        const auto status =
            with_failure_at(nth, [&] { return cuhitch_stream_create(0, 0, &stream); });
        if (!status) return;
        EXPECT_LT(nth, more_than_it_makes);
        // The device's size, which only sets the bound on garbage, is asked for again later.
        if (*status == CUHITCH_OK) {
          EXPECT_EQ(FAKE(fake_call_count)("cuDeviceTotalMem"), 1) << nth;
          EXPECT_OK(cuhitch_stream_destroy(stream));
        } else {
          EXPECT_GIVES(*status, from_driver(injected)) << nth;
        }
        EXPECT_EQ(FAKE(fake_live_objects)(), 0);
        EXPECT_EQ(content_of(new_buffer_of({1})), Bytes{1});
        EXPECT_EQ(FAKE(fake_live_contexts)(), std::max(contexts_before, 1));
      });
    }
  }
}

TEST_F(FirstCall, SaysWhatIsMissingAndCountsNoDevice) {
  const std::tuple<const char*, const char*, cuhitch_status> machines[] = {
      {"CUHITCH_DRIVER", "none", CUHITCH_ERROR_LIBRARY_NOT_FOUND},
      {"FAKE_CUDA_DEVICES", "0", from_driver(CUDA_ERROR_NO_DEVICE)},
      {"FAKE_CUDA_INIT_RESULT", "803", from_driver(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)}};
  for (const auto& machine : machines) {
    support::in_fresh_process([&] {
      support::set_variable(std::get<0>(machine), std::get<1>(machine));
      Page page;
      for (const Call& call : calls) {
        if (call.takes_a_handle()) continue;
        Output output(call.output);
        EXPECT_GIVES(call({.address = &page, .host = &page}, output.data()), std::get<2>(machine));
        EXPECT_TRUE(output.is_zero()) << call.name;
      }
    });
  }
}

TEST_F(FirstCall, CreatesNoContextToDescribeADeviceAndNoneOnAnotherDevice) {
  support::in_fresh_process([&] {
    ask<cuhitch_device_info>(cuhitch_device_get_info, 1);
    ask<std::int32_t>(cuhitch_device_get_current);
    EXPECT_OK(cuhitch_device_set_flags(1, CUHITCH_DEVICE_SCHEDULE_SPIN));
    EXPECT_EQ(FAKE(fake_live_contexts)(), 0);
    EXPECT_OK(cuhitch_device_set_current(1));
    const cuhitch_buffer buffer = new_buffer_of({1});
    on_new_thread([&] { EXPECT_OK(cuhitch_buffer_destroy(buffer)); });
    EXPECT_EQ(FAKE(fake_live_contexts)(), 1);
  });
}

TEST_F(OldDriver, SaysWhichVersionHasPools) {
  std::uint64_t handle = 0;
  constexpr cuhitch_status absent = CUHITCH_ERROR_FUNCTION_NOT_FOUND;
  EXPECT_GIVES(cuhitch_pool_create(0, &handle), absent, "11.2 or newer");
  EXPECT_GIVES(cuhitch_pool_get_default(0, &handle), absent, "11.2 or newer");
  EXPECT_GIVES(cuhitch_buffer_create_async(0, 4, 0, &handle), absent, "11.2 or newer");
  EXPECT_PRED2(support::contains, cuhitch_last_error(), "11.0");
  EXPECT_EQ(ask<cuhitch_device_info>(cuhitch_device_get_info, 0).supports_pools, 0);
}

}  // namespace
}  // namespace on_device
