#include "device/on_device.hpp"

namespace on_device {
namespace {

using Streams = OnDevice;
using Events = OnDevice;

TEST_F(Streams, KeepTheirFlagsAndAClampedPriority) {
  const auto describe = [](cuhitch_stream stream) {
    const auto info = ask<cuhitch_stream_info>(cuhitch_stream_get_info, stream);
    return std::array<std::int64_t, 4>{info.device, info.flags, info.priority, info.capturing};
  };
  EXPECT_EQ(describe(0), (std::array<std::int64_t, 4>{0, 0, 0, 0}));
  EXPECT_EQ(describe(new_stream(1, -1)), (std::array<std::int64_t, 4>{0, 1, -1, 0}));
  EXPECT_EQ(describe(new_stream(0, 1000))[2], 0);
  EXPECT_GT(describe(new_stream(0, -1000))[2], -100);
  cuhitch_stream stream = 0;
  EXPECT_GIVES(cuhitch_stream_create(2, 0, &stream), CUHITCH_ERROR_INVALID_ARGUMENT, "0x2");
}

TEST_F(Streams, WaitForEventsAndSayNotYet) {
  const cuhitch_stream first = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_stream second = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer from = new_buffer_of({1});
  const cuhitch_buffer to = new_buffer_of({2});
  const cuhitch_event event = new_event(CUHITCH_EVENT_DISABLE_TIMING);
  {
    const Gate gate(first);
    EXPECT_OK(cuhitch_buffer_fill_async(from, 0, 3, 1, first));
    EXPECT_OK(cuhitch_event_record(event, first));
    EXPECT_TRUE(is_done(second));
    EXPECT_OK(cuhitch_stream_wait_event(second, event));
    EXPECT_OK(cuhitch_buffer_copy_async(to, 0, from, 0, 1, second));
    EXPECT_FALSE(is_done(second));
    EXPECT_EQ(ask<std::int32_t>(cuhitch_event_query, event), 0);
    EXPECT_OK(cuhitch_event_destroy(event));
    EXPECT_OK(cuhitch_stream_destroy(first));
  }
  EXPECT_OK(cuhitch_stream_synchronize(second));
  EXPECT_TRUE(is_done(second));
  EXPECT_EQ(content_of(to), Bytes{3});
}

TEST_F(Streams, WrapForeignOnesWithoutOwningThem) {
  CUstream foreign = nullptr;
  ASSERT_OK(cuStreamCreate(&foreign, 0));
  const cuhitch_buffer buffer = new_buffer(1);
  for (CUstream native : {foreign, CUstream{}, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}) {
    const cuhitch_stream stream = make(cuhitch_stream_destroy, cuhitch_stream_wrap, native);
    EXPECT_EQ(native_of(stream), native);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 1, stream));
    EXPECT_OK(cuhitch_stream_destroy(stream));
    EXPECT_OK(cuStreamSynchronize(native));
  }
  EXPECT_OK(cuStreamDestroy(foreign));
  cuhitch_stream stream = 0;
  EXPECT_GIVES(cuhitch_stream_wrap(reinterpret_cast<void*>(3), &stream),
               CUHITCH_ERROR_INVALID_ARGUMENT, "not a native stream");
}

TEST_F(Events, TimeTheWorkBetweenThem) {
  const cuhitch_event start = new_event();
  const cuhitch_event end = new_event(CUHITCH_EVENT_BLOCKING);
  const cuhitch_buffer buffer = new_buffer(mebibyte);
  EXPECT_EQ(ask<std::int32_t>(cuhitch_event_query, end), 1);
  EXPECT_OK(cuhitch_event_record(start, 0));
  EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, mebibyte, 0));
  EXPECT_OK(cuhitch_event_record(end, 0));
  EXPECT_OK(cuhitch_event_synchronize(end));
  EXPECT_EQ(ask<std::int32_t>(cuhitch_event_query, end), 1);
  EXPECT_GT(ask<float>(cuhitch_event_elapsed_time, start, end), 0);
  EXPECT_OK(cuEventQuery(static_cast<CUevent>(ask<void*>(cuhitch_event_get_native, end))));
}

TEST_F(Events, SayWhyTheyCannotBeTimed) {
  const cuhitch_event done = new_event();
  const cuhitch_event other = new_event();
  const cuhitch_stream stream = new_stream();
  EXPECT_OK(cuhitch_event_record(done, stream));
  EXPECT_OK(cuhitch_event_synchronize(done));
  float time = 0;
  const auto expect_refusal = [&](cuhitch_event event, cuhitch_status status,
                                  const std::string& why) {
    EXPECT_GIVES(cuhitch_event_elapsed_time(event, done, &time), status, "start event " + why);
    EXPECT_GIVES(cuhitch_event_elapsed_time(done, event, &time), status, "end event " + why);
  };
  expect_refusal(new_event(CUHITCH_EVENT_DISABLE_TIMING), CUHITCH_ERROR_INVALID_ARGUMENT,
                 "has no timing");
  expect_refusal(other, CUHITCH_ERROR_INVALID_STATE, "is not recorded");
  const Gate gate(stream);
  EXPECT_OK(cuhitch_event_record(other, stream));
  expect_refusal(other, CUHITCH_ERROR_INVALID_STATE, "is not yet done");
  cuhitch_event event = 0;
  EXPECT_GIVES(cuhitch_event_create(4, &event), CUHITCH_ERROR_INVALID_ARGUMENT, "0x4");
}

TEST_F(Events, AreQueriedWithoutSpoilingACapture) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_event event = new_event();
  EXPECT_OK(cuhitch_event_record(event, new_stream()));
  EXPECT_OK(cuhitch_event_synchronize(event));
  ASSERT_OK(cuStreamBeginCapture(native_of(stream), CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_EQ(ask<std::int32_t>(cuhitch_event_query, event), 1);
  CUgraph graph = nullptr;
  ASSERT_OK(cuStreamEndCapture(native_of(stream), &graph));
  EXPECT_OK(cuGraphDestroy(graph));
}

using WaitsWithALimit = OnDevice;

TEST_F(WaitsWithALimit, EndWhenTheWorkOrTheTimeDoes) {
  const cuhitch_buffer buffer = new_buffer(8);
  const cuhitch_stream stream = new_stream();
  const cuhitch_event event = new_event();
  const auto is_done_within = [&](std::size_t kind, std::uint32_t milliseconds) {
    if (kind == 4) return ask<std::int32_t>(cuhitch_wait_for_device, 0, milliseconds) == 1;
    const std::array<std::uint64_t, 4> handles{stream, event, buffer, 0};
    return ask<std::int32_t>(cuhitch_wait_for, handles.at(kind), milliseconds) == 1;
  };
  for (std::size_t kind = 0; kind <= 4; ++kind) {
    const Gate gate(stream, Gate::briefly * 5);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, stream));
    EXPECT_OK(cuhitch_event_record(event, stream));
    // A fake does its work as soon as something waits for it.
    EXPECT_FALSE(is_done_within(kind, is_fake() ? 0 : 5)) << kind;
    EXPECT_TRUE(is_done_within(kind, 60000)) << kind;
    EXPECT_TRUE(is_done(stream)) << kind;
  }
  std::int32_t done = 0;
  EXPECT_GIVES(cuhitch_wait_for(12345, 0, &done), CUHITCH_ERROR_INVALID_HANDLE);
}

}  // namespace
}  // namespace on_device
