// Dropped memory that is freed in a stream's order, which needs a driver with pools.
#include "device/garbage.hpp"

namespace on_device {
namespace {

using PoolsAndGarbage = Garbage;

TEST_F(PoolsAndGarbage, AGraphOfAnotherLibraryKeepsItsMemory) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer dropped = new_buffer_of(Bytes(8, 6));
  const cuhitch_buffer result = new_buffer(8);
  ASSERT_OK(cuStreamBeginCapture(native_of(stream), CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_OK(cuhitch_buffer_copy_async(result, 0, dropped, 0, 8, stream));
  EXPECT_OK(cuhitch_keep_for_work(0, stream, keeper, 8));
  CUgraph graph = nullptr;
  CUgraphExec instance = nullptr;
  ASSERT_OK(cuStreamEndCapture(native_of(stream), &graph));
  ASSERT_OK(cuGraphInstantiate(&instance, graph, 0));
  EXPECT_OK(cuGraphDestroy(graph));
  EXPECT_OK(cuhitch_drop(dropped));
  EXPECT_OK(cuhitch_device_trim(0));
  new_buffer_of(Bytes(8, 0));
  EXPECT_OK(cuGraphLaunch(instance, native_of(stream)));
  EXPECT_OK(cuhitch_stream_synchronize(stream));
  EXPECT_EQ(content_of(result), Bytes(8, 6));
  EXPECT_EQ(collected(), Tokens{});

  EXPECT_OK(cuGraphExecDestroy(instance));
  // A thread of the driver's tells of that.
  Tokens tokens;
  for (int tries = 0; tries < 100 && (tokens = collected()).empty(); ++tries) {
    std::this_thread::sleep_for(Gate::briefly);
  }
  EXPECT_EQ(tokens, Tokens{8});
  EXPECT_EQ(held_memory(), page);
}

TEST_F(PoolsAndGarbage, ALargeBufferIsFreedBehindItsWorkWithoutAWait) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const std::uint64_t size = free_for_others() / 16 / page * page;
  for (const bool is_pooled : {false, true}) {
    const cuhitch_buffer buffer =
        is_pooled ? buffer_from(cuhitch_buffer_create_async, 0, size, stream) : new_buffer(size);
    {
      const Gate gate(stream);
      EXPECT_OK(cuhitch_buffer_fill_async(buffer, size - 8, 1, 8, stream));
      ASSERT_OK(cuhitch_drop(buffer));
      EXPECT_FALSE(is_done(stream));
      EXPECT_EQ(held_memory(), size);
    }
    EXPECT_OK(cuhitch_stream_synchronize(stream));
    EXPECT_EQ(held_memory(), 0);
  }
}

TEST_F(PoolsAndGarbage, AnAllocationTakesWhatWasFreedInAStreamsOrder) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const std::uint64_t size = free_for_others() / 10 * 6;
  const Gate gate(stream, Gate::briefly);
  EXPECT_OK(cuhitch_buffer_destroy_async(buffer_from(cuhitch_buffer_create_async, 0, size, stream),
                                         stream));
  EXPECT_EQ(size_of(new_buffer(size)), size);
}

TEST_F(PoolsAndGarbage, AFreeOnOneStreamFollowsTheWorkOfAnotherAndHoldsUpNeither) {
  const cuhitch_stream freeing = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_pool pool = new_pool();
  for (const cuhitch_stream other : every_kind_of_stream()) {
    const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, pool, 8, freeing);
    const cuhitch_buffer result = new_buffer(8);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 6, 8, freeing));
    EXPECT_OK(cuhitch_stream_synchronize(freeing));
    {
      const Gate gate(other);
      EXPECT_OK(cuhitch_buffer_copy_async(result, 0, buffer, 0, 8, other));
      EXPECT_OK(cuhitch_buffer_destroy_async(buffer, freeing));
      EXPECT_OK(cuhitch_stream_synchronize(freeing));
      EXPECT_FALSE(is_done(other));
      EXPECT_NE(held_memory(), 0);
    }
    EXPECT_OK(cuhitch_stream_synchronize(other));
    EXPECT_EQ(content_of(result), Bytes(8, 6));
    EXPECT_OK(cuhitch_device_synchronize(0));
    EXPECT_EQ(ask<std::uint64_t>(cuhitch_pool_get_attribute, pool, CUHITCH_POOL_USED_CURRENT), 0);
    EXPECT_EQ(held_memory(), 0);
  }
}

TEST_F(PoolsAndGarbage, AFreeOnOneStreamFollowsAFillOfItsAddressOnAnother) {
  const cuhitch_stream freeing = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_stream other = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, 0, 8, freeing);
  EXPECT_OK(cuhitch_stream_synchronize(freeing));
  const Gate gate(other);
  EXPECT_OK(cuhitch_memory_fill_async(info_of(buffer).device_address, 1, 8, other));
  EXPECT_OK(cuhitch_buffer_destroy_async(buffer, freeing));
  EXPECT_OK(cuhitch_stream_synchronize(freeing));
  EXPECT_NE(held_memory(), 0);
}

TEST_F(PoolsAndGarbage, AFreeThatIsTooLargeToHoldMakesItsStreamWaitForTheOthers) {
  const cuhitch_stream freeing = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_stream other = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_buffer buffer =
      buffer_from(cuhitch_buffer_create_async, 0, free_for_others() / 4, freeing);
  const cuhitch_event filled = new_event();
  EXPECT_OK(cuhitch_stream_synchronize(freeing));
  {
    const Gate gate(other);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, other));
    EXPECT_OK(cuhitch_event_record(filled, other));
    EXPECT_OK(cuhitch_buffer_destroy_async(buffer, freeing));
    EXPECT_EQ(held_memory(), 0);
    EXPECT_FALSE(is_done(freeing));
    if (is_fake()) {
      EXPECT_OK(cuhitch_stream_synchronize(freeing));
    }
  }
  EXPECT_OK(cuhitch_stream_synchronize(freeing));
  EXPECT_EQ(ask<std::int32_t>(cuhitch_event_query, filled), 1);
}

TEST_F(PoolsAndGarbage, AFreeOnAStreamWaitsForWorkThatACaptureHides) {
  const cuhitch_stream freeing = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_stream other = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  for (const cuhitch_stream captured : {freeing, other}) {
    const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, 0, 8, other);
    const cuhitch_event filled = new_event();
    const Gate gate(other, Gate::briefly);
    EXPECT_OK(cuhitch_buffer_fill_async(buffer, 0, 1, 8, other));
    EXPECT_OK(cuhitch_event_record(filled, other));
    ASSERT_OK(cuStreamBeginCapture(native_of(captured), CU_STREAM_CAPTURE_MODE_GLOBAL));
    EXPECT_OK(cuhitch_buffer_destroy_async(buffer, freeing));
    CUgraph graph = nullptr;
    ASSERT_OK(cuStreamEndCapture(native_of(captured), &graph));
    EXPECT_OK(cuGraphDestroy(graph));
    EXPECT_EQ(ask<std::int32_t>(cuhitch_event_query, filled), 1);
  }
}

TEST_F(PoolsAndGarbage, APoolsBlockIsReusedOnlyForThatPool) {
  const cuhitch_pool pool = new_pool();
  const cuhitch_buffer first = buffer_from(cuhitch_buffer_create_async, pool, 4096, 0);
  EXPECT_OK(cuhitch_buffer_fill(first, 0, 7, 4096));
  ASSERT_OK(cuhitch_drop(first));
  EXPECT_OK(cuhitch_stream_synchronize(0));
  new_buffer(4096);
  buffer_from(cuhitch_buffer_create_async, 0, 4096, 0);
  EXPECT_NE(held_memory(), 0);
  EXPECT_EQ(content_of(buffer_from(cuhitch_buffer_create_async, pool, 4096, 0)), Bytes(4096, 7));
  EXPECT_EQ(held_memory(), 0);
}

TEST_F(PoolsAndGarbage, PoolsThatComeAndGoHoldNothing) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  std::set<void*> natives;
  for (int round = 0; round < 600; ++round) {
    const cuhitch_pool pool = new_pool();
    natives.insert(ask<void*>(cuhitch_pool_get_native, pool));
    const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, pool, 4096, stream);
    ASSERT_OK(cuhitch_buffer_destroy_async(buffer, stream));
    ASSERT_OK(cuhitch_pool_destroy(pool));
  }
  EXPECT_LE(natives.size(), 20);
}

}  // namespace
}  // namespace on_device
