// Dropped objects, and the tokens that say when a caller may let go of its own.
#include "device/garbage.hpp"

namespace on_device {
namespace {

TEST_F(Garbage, IsReusedAtOnceIfNoWorkWasQueuedOnIt) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer first = new_buffer_of(Bytes(4096, 7));
  const Gate gate(stream);
  EXPECT_OK(cuhitch_buffer_fill_async(new_buffer(8), 0, 1, 8, stream));
  ASSERT_OK(cuhitch_drop(first));
  EXPECT_EQ(held_memory(), page);
  EXPECT_EQ(content_of(new_buffer(4000)), Bytes(4000, 7));
  EXPECT_EQ(held_memory(), 0);
  EXPECT_FALSE(is_done(stream));
}

TEST_F(Garbage, IsNotReusedForAMuchSmallerBuffer) {
  ASSERT_OK(cuhitch_drop(new_buffer(mebibyte)));
  new_buffer(mebibyte / 2);
  new_buffer(mebibyte + 1);
  EXPECT_EQ(held_memory(), page);
}

TEST_F(Garbage, IsReusedOnlyOnceTheWorkOfAnyKindOfStreamIsDone) {
  for (const cuhitch_stream stream : every_kind_of_stream()) {
    const cuhitch_buffer first = new_buffer(4096);
    const cuhitch_buffer view = buffer_from(cuhitch_buffer_view, first, 0, 4096);
    {
      const Gate gate(stream);
      EXPECT_OK(cuhitch_buffer_fill_async(view, 0, 9, 4096, stream));
      ASSERT_OK(cuhitch_drop(first));
      new_buffer(4096);
      EXPECT_EQ(held_memory(), page);
      EXPECT_FALSE(is_done(stream));
    }
    EXPECT_OK(cuhitch_stream_synchronize(stream));
    EXPECT_EQ(content_of(new_buffer(4096)), Bytes(4096, 9));
    EXPECT_EQ(held_memory(), 0);
  }
}

TEST_F(Garbage, WaitsForAStreamThatWasDroppedBeforeIt) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer buffer = new_buffer(4096);
  const Gate gate(stream);
  EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 9, 4096, stream));
  ASSERT_OK(cuhitch_drop(stream));
  ASSERT_OK(cuhitch_drop(buffer));
  new_buffer(4096);
  EXPECT_EQ(held_memory(), page);
}

TEST_F(Garbage, WhoseAddressIsKnownGoesOnlyWhenTheWholeDeviceIsWaitedFor) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  for (const auto kind : {CUHITCH_MEMORY_DEVICE, CUHITCH_MEMORY_MANAGED, CUHITCH_MEMORY_PINNED}) {
    const cuhitch_buffer buffer = new_buffer(4096, kind);
    void* address = info_of(buffer).device_address;
    {
      const Gate gate(stream);
      EXPECT_OK(cuMemsetD8Async(reinterpret_cast<CUdeviceptr>(address), 1, 8, native_of(stream)));
      ASSERT_OK(cuhitch_drop(buffer));
      EXPECT_NE(info_of(new_buffer(4096, kind)).device_address, address);
      EXPECT_FALSE(is_done(stream));
    }
    EXPECT_EQ(held_memory(), page);
    EXPECT_OK(cuhitch_device_synchronize(0));
    EXPECT_EQ(held_memory(), 0);
    EXPECT_EQ(what_is(address).kind, CUHITCH_MEMORY_HOST);
  }
}

TEST_F(Garbage, IsBounded) {
  const std::uint64_t total = ask<cuhitch_device_info>(cuhitch_device_get_info, 0).total_memory;
  for (const bool tells_address : {false, true}) {
    for (std::uint64_t round = 0; round < 40; ++round) {
      const cuhitch_buffer buffer = new_buffer((total / 512) + (round * mebibyte));
      if (tells_address) info_of(buffer);
      ASSERT_OK(cuhitch_drop(buffer));
      ASSERT_LE(held_memory(), total / 20);
    }
    EXPECT_OK(cuhitch_device_trim(0));
    EXPECT_EQ(held_memory(), 0);
  }
}

TEST_F(Garbage, StarvesNoOtherLibrary) {
  const std::uint64_t size = free_for_others() / 4;
  for (const bool tells_address : {false, true}) {
    const cuhitch_buffer buffer = new_buffer(size);
    if (tells_address) info_of(buffer);
    const Gate gate(0, Gate::briefly);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, 0));
    ASSERT_OK(cuhitch_drop(buffer));
    EXPECT_EQ(held_memory(), 0);
  }
}

TEST_F(Garbage, IsRefusedTwiceAndLeavesTheLastErrorAlone) {
  const cuhitch_event event = new_event();
  const std::string before = cuhitch_last_error();
  EXPECT_OK(cuhitch_drop(0));
  EXPECT_OK(cuhitch_drop(event));
  for (const std::uint64_t handle : {event, std::uint64_t{1}, UINT64_MAX}) {
    EXPECT_GIVES(cuhitch_drop(handle), CUHITCH_ERROR_INVALID_HANDLE);
  }
  EXPECT_EQ(cuhitch_last_error(), before);
}

TEST_F(Garbage, AndNewBuffersSpoilNoCaptureOfAnotherLibrary) {
  for (const std::uint32_t flags : {0U, std::uint32_t{CUHITCH_STREAM_NON_BLOCKING}}) {
    const cuhitch_stream stream = new_stream(flags);
    const cuhitch_buffer buffer = new_buffer(4096);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, 0));
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, stream));
    Page host;
    ASSERT_OK(cuStreamBeginCapture(native_of(stream), CU_STREAM_CAPTURE_MODE_GLOBAL));
    EXPECT_OK(cuhitch_drop(buffer));
    for (const auto kind : {CUHITCH_MEMORY_DEVICE, CUHITCH_MEMORY_MANAGED, CUHITCH_MEMORY_PINNED}) {
      EXPECT_OK(cuhitch_drop(new_buffer(4096, kind)));
    }
    EXPECT_OK(cuhitch_drop(buffer_from(cuhitch_buffer_register, &host, 8, 0)));
    EXPECT_OK(cuhitch_device_trim(0));
    CUgraph graph = nullptr;
    ASSERT_OK(cuStreamEndCapture(native_of(stream), &graph));
    EXPECT_OK(cuGraphDestroy(graph));
  }
}

TEST_F(Garbage, DoesNotKeepMemoryFromBeingPinnedAgain) {
  Page host;
  ASSERT_OK(cuhitch_drop(buffer_from(cuhitch_buffer_register, &host, sizeof host, 0)));
  EXPECT_OK(cuhitch_buffer_destroy(buffer_from(cuhitch_buffer_register, &host, sizeof host, 0)));
  EXPECT_EQ(what_is(&host).kind, CUHITCH_MEMORY_HOST);
}

// While a part of an array is pinned, the driver refuses copies of the whole.
TEST_F(Garbage, IsNotLeftPinned) {
  Page host;
  const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_register, &host, sizeof host, 0);
  EXPECT_GIVES(cuhitch_try_drop(buffer), CUHITCH_ERROR_WOULD_BLOCK);
  ASSERT_OK(cuhitch_drop(buffer));
  EXPECT_EQ(what_is(&host).kind, CUHITCH_MEMORY_HOST);
}

TEST_F(Garbage, IsCountedInThePagesThatItKeeps) {
  std::vector<cuhitch_buffer> buffers(256);
  std::set<std::uintptr_t> pages;
  for (cuhitch_buffer& buffer : buffers) buffer = new_buffer(mebibyte / 16);
  for (std::size_t index = 0; index < buffers.size(); index += 32) {
    pages.insert(reinterpret_cast<std::uintptr_t>(info_of(buffers[index]).device_address) / page);
    ASSERT_OK(cuhitch_drop(buffers[index]));
  }
  EXPECT_GE(pages.size(), 4);
  EXPECT_EQ(held_memory(), pages.size() * page);
}

TEST_F(Garbage, ComesWithinTheBoundWithNoFurtherCall) {
  const std::uint64_t total = ask<cuhitch_device_info>(cuhitch_device_get_info, 0).total_memory;
  for (const bool tells_address : {false, true}) {
    const cuhitch_buffer buffer = new_buffer(total / 10);
    const cuhitch_buffer neighbour = new_buffer(8);
    if (tells_address) info_of(buffer);
    {
      const Gate gate(0);
      EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, 0));
      ASSERT_OK(cuhitch_drop(buffer));
      EXPECT_GE(held_memory(), total / 10);
    }
    // Asking changes nothing.
    soon([] { return held_memory() == 0; });
    EXPECT_EQ(held_memory(), 0);
    EXPECT_OK(cuhitch_buffer_destroy(neighbour));
  }
}

TEST_F(Garbage, ADropThatMustNotWaitSaysWhenItWould) {
  const std::uint64_t total = ask<cuhitch_device_info>(cuhitch_device_get_info, 0).total_memory;
  std::vector<cuhitch_buffer> buffers(6);
  for (cuhitch_buffer& buffer : buffers) buffer = new_buffer(total / 36);
  const Gate gate(0);
  int refusals = 0;
  for (const cuhitch_buffer buffer : buffers) {
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, 0));
    refusals += cuhitch_try_drop(buffer) == CUHITCH_ERROR_WOULD_BLOCK ? 1 : 0;
  }
  EXPECT_EQ(refusals, 2);
  EXPECT_EQ(size_of(buffers.back()), total / 36);
  EXPECT_FALSE(is_done(0));
}

TEST_F(Garbage, IsExplainedInTheLog) {
  testing::internal::CaptureStderr();
  EXPECT_OK(cuhitch_log_set(CUHITCH_LOG_MEMORY));
  EXPECT_OK(cuhitch_drop(new_buffer(4096)));
  const cuhitch_buffer again = new_buffer(4096);
  info_of(again);
  EXPECT_OK(cuhitch_drop(again));
  EXPECT_OK(cuhitch_device_synchronize(0));
  EXPECT_OK(cuhitch_log_set(0));
  const std::string log = testing::internal::GetCapturedStderr();
  for (const char* words : {"a block of 4096 bytes at 0x", "is new", "is held for reuse",
                            "is reused", "its address was given out", "is freed"}) {
    EXPECT_PRED2(support::contains, log, words);
  }
}

TEST_F(Garbage, AQueryOrAWaitSpoilsNoCaptureOfAnotherLibrary) {
  const cuhitch_stream theirs = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_stream ours = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer buffer = new_buffer(8);
  ASSERT_OK(cuStreamBeginCapture(native_of(theirs), CU_STREAM_CAPTURE_MODE_GLOBAL));
  on_new_thread([&] {
    is_done(ours);
    EXPECT_OK(cuhitch_stream_synchronize(ours));
    EXPECT_EQ(ask<std::int32_t>(cuhitch_wait_for, ours, 1000), 1);
    EXPECT_OK(cuhitch_buffer_synchronize(buffer));
    EXPECT_OK(cuhitch_graph_begin_capture(ours));
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, ours));
    EXPECT_OK(cuhitch_graph_destroy(ask<cuhitch_graph>(cuhitch_graph_end_capture, ours)));
  });
  CUgraph graph = nullptr;
  ASSERT_OK(cuStreamEndCapture(native_of(theirs), &graph));
  EXPECT_OK(cuGraphDestroy(graph));
}

TEST_F(Garbage, AWaitForTokensEndsWhenTheirWorkDoes) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  {
    const Gate gate(stream);
    EXPECT_OK(cuhitch_keep_for_work(0, stream, keeper, 6));
    EXPECT_EQ(ask<std::int32_t>(cuhitch_wait_for_tokens, keeper, 5), 0);
  }
  EXPECT_EQ(ask<std::int32_t>(cuhitch_wait_for_tokens, keeper, 30000), 1);
  EXPECT_EQ(collected(), Tokens{6});
}

TEST_F(Garbage, GoesWithItsContext) {
  const cuhitch_buffer buffer = new_buffer(4096);
  EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, 0));
  EXPECT_OK(cuhitch_keep_for_work(buffer, 0, keeper, 5));
  ASSERT_OK(cuhitch_drop(buffer));
  ASSERT_OK(cuhitch_device_reset(0));
  EXPECT_EQ(collected(), Tokens{5});
  EXPECT_EQ(content_of(new_buffer_of(Bytes(4096, 3))), Bytes(4096, 3));
  EXPECT_EQ(held_memory(), 0);
}

TEST_F(Garbage, TokenComesBackOnceWhenItsOwnStreamIsDone) {
  for (const cuhitch_stream stream : every_kind_of_stream()) {
    const cuhitch_buffer buffer = new_buffer(8);
    {
      const Gate gate(stream);
      for (const std::uint64_t token : {1U, 2U, 2U}) {
        EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, stream));
        EXPECT_OK(cuhitch_keep_for_work(buffer, stream, keeper, token));
        EXPECT_EQ(collected(), Tokens{});
      }
    }
    EXPECT_OK(cuhitch_keep_for_work(0, stream, keeper + 1, 3));
    EXPECT_OK(cuhitch_stream_synchronize(stream));
    EXPECT_EQ(collected(), (Tokens{1, 2, 2}));
    EXPECT_EQ(collected(), Tokens{});
    EXPECT_EQ(collected(keeper + 1), Tokens{3});
  }
}

TEST_F(Garbage, TokenOfABorrowedBufferOutlastsItsWork) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer owner = new_buffer(8);
  const cuhitch_buffer wrap = buffer_from(cuhitch_buffer_wrap, info_of(owner).device_address, 8);
  EXPECT_GIVES(cuhitch_keep_for_buffer(owner, keeper, 1), CUHITCH_ERROR_INVALID_ARGUMENT,
               "neither");
  EXPECT_OK(cuhitch_keep_for_buffer(wrap, keeper, 4));
  EXPECT_GIVES(cuhitch_keep_for_buffer(wrap, keeper, 5), CUHITCH_ERROR_INVALID_ARGUMENT, "already");
  {
    const Gate gate(stream);
    EXPECT_OK(cuhitch_buffer_fill_async(wrap, 0, 1, 8, stream));
    EXPECT_OK(cuhitch_drop(wrap));
    EXPECT_EQ(collected(), Tokens{});
    EXPECT_FALSE(is_done(stream));
  }
  EXPECT_OK(cuhitch_stream_synchronize(stream));
  EXPECT_EQ(collected(), Tokens{4});
}

TEST_F(Garbage, StaysForAsLongAsAGraphOfCuhitchUsesIt) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer closed = new_buffer_of(Bytes(8, 6));
  const cuhitch_buffer result = new_buffer(8);
  ASSERT_OK(cuhitch_graph_begin_capture(stream));
  EXPECT_OK(cuhitch_buffer_copy_async(result, 0, closed, 0, 8, stream));
  EXPECT_OK(cuhitch_keep_for_work(0, stream, keeper, 8));
  const auto graph = make(cuhitch_graph_destroy, cuhitch_graph_end_capture, stream);
  EXPECT_OK(cuhitch_buffer_destroy(closed));
  new_buffer_of(Bytes(8, 0));
  {
    const Gate gate(stream);
    EXPECT_OK(cuhitch_graph_launch(graph, stream));
    EXPECT_OK(cuhitch_drop(graph));
    EXPECT_EQ(collected(), Tokens{});
    EXPECT_FALSE(is_done(stream));
  }
  EXPECT_OK(cuhitch_stream_synchronize(stream));
  EXPECT_EQ(content_of(result), Bytes(8, 6));
  EXPECT_EQ(collected(), Tokens{8});
}

// These need more than the oldest driver has.
}  // namespace
}  // namespace on_device
