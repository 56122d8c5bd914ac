#include "device/on_device.hpp"

namespace on_device {
namespace {

using Pools = OnDevice;

std::uint64_t used_in(cuhitch_pool pool) {
  return ask<std::uint64_t>(cuhitch_pool_get_attribute, pool, CUHITCH_POOL_USED_CURRENT);
}

TEST_F(Pools, GiveMemoryAndTakeItBackInTheStreamsOrder) {
  const cuhitch_pool pool = new_pool();
  const cuhitch_stream stream = new_stream();
  const cuhitch_buffer result = new_buffer(4);
  const cuhitch_buffer scratch = buffer_from(cuhitch_buffer_create_async, pool, mebibyte, stream);
  EXPECT_EQ(used_in(pool), mebibyte);
  EXPECT_EQ(what_is(info_of(scratch).device_address).kind, CUHITCH_MEMORY_DEVICE);
  {
    const Gate gate(stream);
    EXPECT_OK(cuhitch_buffer_fill_async(scratch, 0, 4, mebibyte, stream));
    EXPECT_OK(cuhitch_buffer_copy_async(result, 0, scratch, 100, 4, stream));
    EXPECT_OK(cuhitch_buffer_destroy_async(scratch, stream));
    EXPECT_FALSE(is_done(stream));
  }
  EXPECT_OK(cuhitch_stream_synchronize(stream));
  EXPECT_EQ(content_of(result), Bytes(4, 4));
  EXPECT_EQ(used_in(pool), 0U);
  EXPECT_OK(cuhitch_pool_trim(pool, 0));
  EXPECT_EQ(ask<std::uint64_t>(cuhitch_pool_get_attribute, pool, CUHITCH_POOL_RESERVED_CURRENT),
            0U);
}

TEST_F(Pools, AreCurrentUntilDestroyedAndTheirBuffersLiveOn) {
  const cuhitch_pool standard = make(cuhitch_pool_destroy, cuhitch_pool_get_default, 0);
  const cuhitch_pool own = new_pool();
  EXPECT_NE(ask<void*>(cuhitch_pool_get_native, own),
            ask<void*>(cuhitch_pool_get_native, standard));
  EXPECT_OK(cuhitch_pool_set_current(own));
  const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, 0, mebibyte, 0);
  EXPECT_EQ(used_in(own), mebibyte);
  EXPECT_EQ(used_in(standard), 0U);

  EXPECT_OK(cuhitch_pool_destroy(own));
  EXPECT_OK(cuhitch_buffer_fill(buffer, 0, 1, mebibyte));
  EXPECT_OK(cuhitch_pool_destroy(make(cuhitch_pool_destroy, cuhitch_pool_get_default, 0)));
  buffer_from(cuhitch_buffer_create_async, 0, mebibyte, 0);
  EXPECT_EQ(used_in(standard), mebibyte);
}

TEST_F(Pools, MayBeDestroyedWhileCurrentTimeAfterTime) {
  std::array<cuhitch_pool, 24> pools{};
  for (cuhitch_pool& pool : pools) pool = new_pool();
  for (const cuhitch_pool pool : pools) {
    EXPECT_OK(cuhitch_pool_set_current(pool));
    EXPECT_OK(cuhitch_pool_destroy(pool));
  }
}

TEST_F(Pools, GiveBackTheMemoryThatWasInUseWhenTheyWereDestroyed) {
  const cuhitch_pool pool = new_pool();
  auto* native = static_cast<CUmemoryPool>(ask<void*>(cuhitch_pool_get_native, pool));
  EXPECT_OK(cuhitch_pool_set_attribute(pool, CUHITCH_POOL_RELEASE_THRESHOLD, UINT64_MAX));
  const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, pool, mebibyte, 0);
  EXPECT_OK(cuhitch_pool_destroy(pool));
  EXPECT_OK(cuhitch_buffer_fill(buffer, 0, 1, mebibyte));
  EXPECT_OK(cuhitch_buffer_destroy(buffer));
  EXPECT_EQ(ask<cuuint64_t>(cuMemPoolGetAttribute, native, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT),
            0U);
}

std::vector<std::uint64_t> attributes_of(cuhitch_pool pool) {
  std::vector<std::uint64_t> values;
  for (std::int32_t attribute = 1; attribute <= CUHITCH_POOL_USED_HIGH; ++attribute) {
    values.push_back(ask<std::uint64_t>(cuhitch_pool_get_attribute, pool, attribute));
  }
  return values;
}

TEST_F(Pools, AreUsedAgainOnlyWhenEmptyAndThenAreAsNew) {
  const std::vector<std::uint64_t> as_new{1, 1, 1, 0, 0, 0, 0, 0};
  const cuhitch_pool first = new_pool();
  void* native = ask<void*>(cuhitch_pool_get_native, first);
  for (const std::int32_t attribute : {1, 2, 3}) {
    EXPECT_OK(cuhitch_pool_set_attribute(first, attribute, 0));
  }
  EXPECT_OK(cuhitch_pool_set_attribute(first, CUHITCH_POOL_RELEASE_THRESHOLD, UINT64_MAX));
  const cuhitch_buffer buffer = buffer_from(cuhitch_buffer_create_async, first, mebibyte, 0);
  EXPECT_OK(cuhitch_pool_destroy(first));

  // More than the other tests leave spare.
  constexpr int plenty = 100;
  const auto comes_back = [&] {
    for (int count = 0; count < plenty; ++count) {
      const cuhitch_pool pool = new_pool();
      EXPECT_EQ(attributes_of(pool), as_new);
      if (ask<void*>(cuhitch_pool_get_native, pool) == native) return true;
    }
    return false;
  };
  EXPECT_FALSE(comes_back());
  EXPECT_OK(cuhitch_buffer_destroy(buffer));
  EXPECT_TRUE(comes_back());
}

TEST_F(Pools, NoLongerCountABufferThatIsDestroyed) {
  const cuhitch_pool pool = new_pool();
  EXPECT_OK(cuhitch_buffer_destroy(buffer_from(cuhitch_buffer_create_async, pool, mebibyte, 0)));
  EXPECT_EQ(used_in(pool), 0U);
}

TEST_F(Pools, KeepTheirAttributes) {
  const cuhitch_pool pool = new_pool();
  const std::pair<std::int32_t, std::uint64_t> settings[] = {
      {1, 0}, {2, 0}, {3, 0}, {1, 1}, {4, UINT64_MAX}, {4, 1ULL << 33U}, {6, 0}, {8, 0}};
  for (const auto& [attribute, value] : settings) {
    EXPECT_OK(cuhitch_pool_set_attribute(pool, attribute, value));
    EXPECT_EQ(ask<std::uint64_t>(cuhitch_pool_get_attribute, pool, attribute), value) << attribute;
  }
  EXPECT_GIVES(cuhitch_pool_set_attribute(pool, 1, 2), CUHITCH_ERROR_OUT_OF_RANGE, "0 or 1");
  EXPECT_GIVES(cuhitch_pool_set_attribute(pool, 8, 1), CUHITCH_ERROR_OUT_OF_RANGE, "set to 0,");
  EXPECT_GIVES(cuhitch_pool_set_attribute(pool, 7, 0), CUHITCH_ERROR_INVALID_ARGUMENT, "read-only");
  EXPECT_GIVES(cuhitch_pool_set_attribute(pool, 9, 0), CUHITCH_ERROR_INVALID_ARGUMENT, "no pool");
}

TEST_F(Pools, LeaveABufferUsableIfTheyRefuseToFreeIt) {
  const cuhitch_buffer plain = new_buffer(4);
  const cuhitch_buffer pooled = buffer_from(cuhitch_buffer_create_async, 0, 4, 0);
  EXPECT_GIVES(cuhitch_buffer_destroy_async(plain, 0), CUHITCH_ERROR_INVALID_ARGUMENT);
  EXPECT_GIVES(cuhitch_buffer_destroy_async(pooled, 12345), CUHITCH_ERROR_INVALID_HANDLE);
  EXPECT_OK(cuhitch_buffer_copy(plain, 0, pooled, 0, 4));
  EXPECT_OK(cuhitch_buffer_destroy_async(pooled, 0));
  EXPECT_GIVES(cuhitch_buffer_destroy_async(pooled, 0), CUHITCH_ERROR_INVALID_HANDLE);
  EXPECT_OK(cuhitch_buffer_destroy_async(0, 0));
  EXPECT_OK(cuhitch_buffer_destroy_async(buffer_from(cuhitch_buffer_create_async, 0, 0, 0), 0));
}

TEST_F(Pools, KeepOutOfACapture) {
  const cuhitch_stream stream = new_stream();
  const cuhitch_pool pool = new_pool();
  cuhitch_buffer buffer = 0;
  ASSERT_OK(cuhitch_buffer_create_async(pool, 4, stream, &buffer));
  ASSERT_OK(cuStreamBeginCapture(native_of(stream), CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (const cuhitch_stream queue : {stream, cuhitch_stream{0}}) {
    cuhitch_buffer refused = 0;
    EXPECT_GIVES(cuhitch_buffer_create_async(pool, 4, queue, &refused), CUHITCH_ERROR_INVALID_STATE,
                 "before the capture");
  }
  EXPECT_OK(cuhitch_buffer_destroy_async(buffer, stream));
  CUgraph graph = nullptr;
  ASSERT_OK(cuStreamEndCapture(native_of(stream), &graph));
  EXPECT_OK(cuGraphDestroy(graph));
  EXPECT_EQ(ask<std::uint64_t>(cuhitch_pool_get_attribute, pool, CUHITCH_POOL_USED_CURRENT), 0U);
}

TEST_F(Pools, SayWhenMemoryRunsOut) {
  cuhitch_buffer buffer = 0;
  EXPECT_GIVES(cuhitch_buffer_create_async(new_pool(), 1ULL << 44U, 0, &buffer),
               from_driver(CUDA_ERROR_OUT_OF_MEMORY), "17592186044416 bytes");
}

}  // namespace
}  // namespace on_device
