// The rules that hold for every call.
#include <fstream>
#include <set>

#include "device/calls.hpp"

namespace on_device {
namespace {

class EveryCall : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) objects = make_objects(*this, *page);
  }

  std::unique_ptr<Page> page = std::make_unique<Page>();
  Objects objects;
};

TEST(TheListOfCalls, HasEveryExportOfTheDeviceApi) {
  std::set<std::string> listed{"cuhitch_device_reset",         "cuhitch_buffer_destroy",
                               "cuhitch_event_destroy",        "cuhitch_buffer_destroy_async",
                               "cuhitch_pool_destroy",         "cuhitch_stream_destroy",
                               "cuhitch_buffer_export_dlpack", "cuhitch_device_is_available"};
  for (const Call& call : calls) listed.insert(call.name);
  std::set<std::string> exported;
  std::ifstream lock(support::required_variable("CUHITCH_TEST_ABI_LOCK"));
  for (std::string before, word; lock >> word; before = word) {
    for (const std::string topic : {"device", "buffer", "memory", "pool", "stream", "event"}) {
      if (before == "function" && word.starts_with("cuhitch_" + topic + "_")) {
        exported.insert(word.substr(0, word.find(':')));
      }
    }
  }
  EXPECT_EQ(listed, exported);
}

TEST_F(EveryCall, WorksFromAnyThreadAndLeavesItsContextAlone) {
  for (const Call& call : calls) {
    on_new_thread([&] {
      EXPECT_OK(call(objects)) << call.name;
      if (call.takes_a_handle()) {
        EXPECT_EQ(current_context(), nullptr) << call.name;
      }
    });
  }
}

TEST_F(EveryCall, RefusesAHandleThatIsMadeUpDestroyedOrOfAnotherKind) {
  Maker maker;
  const Objects destroyed = make_objects(maker, *page);
  maker.destroy_all();
  // These take the places of the destroyed ones.
  make_objects(*this, *page);
  for (const HandleRole& role : roles) {
    const std::pair<std::uint64_t, const char*> handles[] = {
        {destroyed.*role.member, "already destroyed"},
        {role.member == &Objects::stream ? objects.event : objects.stream, "is of kind"},
        {reinterpret_cast<std::uintptr_t>(native_of(objects.stream)), "not a handle"},
        {1, "not a handle"},
        {UINT64_MAX, "not a handle"}};
    for (const auto& [handle, why] : handles) {
      Objects bad = objects;
      bad.*role.member = handle;
      for (const Call& call : calls) {
        if (!call.takes(role.name)) continue;
        Output output(call.output);
        EXPECT_GIVES(call(bad, output.data()), CUHITCH_ERROR_INVALID_HANDLE, why) << call.name;
        EXPECT_PRED2(support::contains, cuhitch_last_error(), call.name);
        EXPECT_TRUE(output.is_zero()) << call.name;
      }
      const std::string before = cuhitch_last_error();
      EXPECT_GIVES(role.destroy(handle), CUHITCH_ERROR_INVALID_HANDLE);
      EXPECT_EQ(cuhitch_last_error(), before);
    }
    EXPECT_OK(role.destroy(0));
  }
}

TEST_F(EveryCall, RefusesANullOutput) {
  for (const Call& call : calls) {
    if (call.output.size == 0) continue;
    EXPECT_GIVES(call(objects, nullptr), CUHITCH_ERROR_INVALID_ARGUMENT, "is null") << call.name;
  }
}

TEST_F(EveryCall, RefusesAShortStructAndZeroesTheRestOfALongOne) {
  for (const Call& call : calls) {
    if (!call.output.is_struct) continue;
    const std::size_t size = call.output.size;
    Output output(call.output);
    for (const std::size_t wrong : {std::size_t{0}, size - 1, std::size_t{UINT32_MAX}}) {
      output.set_struct_size(wrong);
      EXPECT_GIVES(call(objects, output.data()), CUHITCH_ERROR_INVALID_ARGUMENT, "struct_size");
      EXPECT_TRUE(output.holds_only(Output::rubbish, 4, size)) << call.name;
    }
    output.set_struct_size(size + 8);
    EXPECT_OK(call(objects, output.data()));
    EXPECT_TRUE(output.holds_only(0, size, size + 8)) << call.name;
    EXPECT_TRUE(output.holds_only(Output::rubbish, size + 8, size + 16)) << call.name;
  }
}

// A reset through the flat API, through the mirror, and by a library that cuhitch cannot see.
cuhitch_status reset_in_way(int way) {
  if (way == 0) return cuhitch_device_reset(0);
  if (way == 1) return cuDevicePrimaryCtxReset(0);
  return fake::driver_symbol<CUresult(CUdevice)>("cuDevicePrimaryCtxReset_v2")(0);
}

TEST_F(EveryCall, RefusesAHandleFromBeforeAReset) {
  for (int round = 0; round < 4; ++round) {
    SCOPED_TRACE(round);
    const Objects lost = objects;
    ASSERT_OK(reset_in_way(std::min(round, 2)));
    if (round == 3) {
      // The other library goes on, so there is a new context at the old address.
      CUcontext primary = nullptr;
      ASSERT_OK(cuDevicePrimaryCtxRetain(&primary, 0));
    }
    EXPECT_GIVES(cuhitch_stream_synchronize(lost.stream), CUHITCH_ERROR_CONTEXT_LOST);
    objects = make_objects(*this, *page);
    for (const HandleRole& role : roles) {
      Objects bad = objects;
      bad.*role.member = lost.*role.member;
      for (const Call& call : calls) {
        if (!call.takes(role.name)) continue;
        EXPECT_GIVES(call(bad), CUHITCH_ERROR_CONTEXT_LOST, "was reset") << call.name;
      }
      EXPECT_OK(role.destroy(lost.*role.member));
    }
    for (const Call& call : calls) EXPECT_OK(call(objects)) << call.name;
  }
}

using Resets = OnDevice;

// How a driver without cuCtxGetId is asked whether a context lives.
TEST_F(Resets, ShowInTheOldestWayToAsk) {
  CUcontext primary = current_context();
  ASSERT_OK(cuhitch_device_reset(0));
  unsigned version = 0;
  const CUresult code = cuCtxGetApiVersion(primary, &version);
  EXPECT_TRUE(code == CUDA_ERROR_INVALID_CONTEXT || code == CUDA_ERROR_CONTEXT_IS_DESTROYED)
      << code;
}

TEST_F(Resets, EndHandlesEvenIfTheContextComesStraightBack) {
  for (const int way : {0, 1}) {
    const cuhitch_stream stream = new_stream();
    ASSERT_OK(reset_in_way(way));
    CUcontext primary = nullptr;
    ASSERT_OK(cuDevicePrimaryCtxRetain(&primary, 0));
    EXPECT_GIVES(cuhitch_stream_synchronize(stream), CUHITCH_ERROR_CONTEXT_LOST);
  }
}

TEST_F(Resets, ThatAreUnderWayHoldUpTheDestroyOfRegisteredMemory) {
  Page page;
  const cuhitch_stream stream = new_stream();
  const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_register, &page, 4, 0);
  const Gate gate(stream, Gate::briefly * 5);
  EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 4, stream));
  std::thread waiting(cuhitch_stream_synchronize, stream);
  std::this_thread::sleep_for(Gate::briefly);
  std::thread resetting([] { EXPECT_OK(cuhitch_device_reset(0)); });
  for (void* native = nullptr; cuhitch_stream_get_native(stream, &native) == CUHITCH_OK;) {
    std::this_thread::yield();
  }
  EXPECT_OK(cuhitch_buffer_destroy(buffer));
  page.bytes[0] = 2;
  resetting.join();
  waiting.join();
  EXPECT_EQ(page.bytes[0], 2) << "the device wrote to memory that had been given back";
}

TEST_F(Resets, AreNotCausedByAnotherLibrarysMatchedRelease) {
  const cuhitch_buffer buffer = new_buffer_of({5});
  CUcontext primary = nullptr;
  ASSERT_OK(cuDevicePrimaryCtxRetain(&primary, 0));
  ASSERT_OK(cuDevicePrimaryCtxRelease(0));
  EXPECT_EQ(content_of(buffer), Bytes{5});
}

using PoolsAfterAReset = OnDevice;

TEST_F(PoolsAfterAReset, StillGiveTheirMemoryBack) {
  const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, new_pool(), 1U << 20U, 0);
  void* address = info_of(buffer).device_address;
  ASSERT_OK(cuhitch_device_reset(0));
  destroy_all();
  std::uint64_t size = 0;
  EXPECT_OK(cuhitch_device_get_memory(0, &size, &size));
  EXPECT_EQ(what_is(address).kind, CUHITCH_MEMORY_HOST);
  if (is_fake()) take_every_pool();
}

}  // namespace
}  // namespace on_device
