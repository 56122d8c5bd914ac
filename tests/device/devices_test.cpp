#include "device/on_device.hpp"

namespace on_device {
namespace {

using Devices = OnDevice;
using Contexts = OnDevice;

std::int32_t attribute_of(CUdevice_attribute attribute) {
  return ask<std::int32_t>(cuhitch_device_get_attribute, 0, attribute);
}

TEST_F(Devices, AreDescribedAsTheirAttributesSay) {
  const auto info = ask<cuhitch_device_info>(cuhitch_device_get_info, 0);
  EXPECT_STRNE(info.name, "");
  EXPECT_NE(Bytes(info.uuid, info.uuid + 16), Bytes(16));
  EXPECT_EQ(info.warp_size, 32);
  EXPECT_EQ(info.max_threads_per_block, 1024);
  EXPECT_EQ(info.max_block[2], 64);
  EXPECT_EQ(info.max_grid[0], 2147483647);
  EXPECT_EQ(info.max_grid[1], 65535);
  EXPECT_EQ(info.shared_memory_per_block, 49152);
  EXPECT_EQ(info.constant_memory, 65536);
  EXPECT_EQ(info.compute_major, attribute_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  EXPECT_EQ(info.multiprocessor_count, attribute_of(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  EXPECT_EQ(info.clock_khz, attribute_of(CU_DEVICE_ATTRIBUTE_CLOCK_RATE));
  EXPECT_EQ(info.pci_bus, attribute_of(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID));
  EXPECT_EQ(info.supports_pools, cuhitch_has_function("cuMemAllocAsync"));

  std::uint64_t free_size = 0;
  EXPECT_EQ(ask<std::uint64_t>(cuhitch_device_get_memory, 0, &free_size), info.total_memory);
  EXPECT_GT(free_size, 0U);
  EXPECT_LE(free_size, info.total_memory);
}

TEST_F(Devices, NeedNoRuntime) {
  EXPECT_GE(
      ask<cuhitch_library_info>(cuhitch_library_get_info, CUHITCH_LIBRARY_DRIVER).version_major,
      11);
  EXPECT_GIVES(cuhitch_library_load(CUHITCH_LIBRARY_RUNTIME), CUHITCH_ERROR_LIBRARY_NOT_FOUND);
}

TEST_F(Devices, ThatDoNotExistAreRefused) {
  cuhitch_device_info info{};
  info.struct_size = sizeof info;
  std::int32_t number = 0;
  std::uint32_t flags = 0;
  std::uint64_t size = 0;
  void* native = nullptr;
  for (const std::int32_t device : {-1, ask<std::int32_t>(cuhitch_device_count), INT32_MAX}) {
    for (const cuhitch_status status :
         {cuhitch_device_set_current(device), cuhitch_device_get_info(device, &info),
          cuhitch_device_get_context(device, &native),
          cuhitch_device_get_attribute(device, 1, &number),
          cuhitch_device_get_flags(device, &flags), cuhitch_device_set_flags(device, 0),
          cuhitch_device_get_memory(device, &size, &size), cuhitch_device_synchronize(device),
          cuhitch_device_reset(device), cuhitch_device_can_access_peer(0, device, &number),
          cuhitch_device_set_peer_access(device, 0, 1), cuhitch_pool_create(device, &size),
          cuhitch_pool_get_default(device, &size)}) {
      EXPECT_GIVES(status, CUHITCH_ERROR_OUT_OF_RANGE, "no device " + std::to_string(device));
    }
  }
}

TEST_F(Devices, NameAnAttributeThatTheyLack) {
  for (const std::int32_t attribute : {INT32_MIN, -1, 0, 250, INT32_MAX}) {
    std::int32_t value = 1;
    EXPECT_GIVES(cuhitch_device_get_attribute(0, attribute, &value),
                 from_driver(CUDA_ERROR_INVALID_VALUE), "attribute " + std::to_string(attribute));
  }
}

TEST_F(Devices, KeepTheirFlags) {
  for (const std::uint32_t flags : {1U, 2U, 4U, 4U | 8U, 2U | 16U, 0U}) {
    EXPECT_OK(cuhitch_device_set_flags(0, flags));
    EXPECT_EQ(ask<std::uint32_t>(cuhitch_device_get_flags, 0), flags | CUHITCH_DEVICE_MAP_HOST);
  }
  EXPECT_GIVES(cuhitch_device_set_flags(0, 3), CUHITCH_ERROR_INVALID_ARGUMENT, "choose one");
  EXPECT_GIVES(cuhitch_device_set_flags(0, 32), CUHITCH_ERROR_INVALID_ARGUMENT, "0x20");
}

TEST_F(Devices, SynchronizeEveryStream) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const Gate gate(stream, Gate::briefly);
  EXPECT_OK(cuhitch_event_record(new_event(), stream));
  EXPECT_OK(cuhitch_device_synchronize(0));
  EXPECT_TRUE(is_done(stream));
}

TEST_F(Contexts, OfAThreadWithoutOneAreThePrimaryOneOfDeviceZero) {
  CUcontext primary = current_context();
  on_new_thread([&] {
    EXPECT_EQ(ask<std::int32_t>(cuhitch_device_get_current), 0);
    EXPECT_EQ(ask<void*>(cuhitch_device_get_context, 0), primary);
    EXPECT_EQ(current_context(), nullptr);
    new_stream();
    EXPECT_EQ(current_context(), primary);
  });
}

TEST_F(Contexts, ThatUseAnothersBufferAreWaitedForWhenItIsDestroyed) {
  const cuhitch_buffer source = new_buffer_of({1, 2});
  CUcontext own = nullptr;
  ASSERT_OK(cuCtxCreate(&own, nullptr, 0, 0));
  const cuhitch_buffer result = new_buffer(2);
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  const cuhitch_event copied = new_event();
  {
    const Gate gate(stream, Gate::briefly);
    EXPECT_OK(cuhitch_buffer_copy_async(result, 0, source, 0, 2, stream));
    EXPECT_OK(cuhitch_event_record(copied, stream));
    EXPECT_OK(cuhitch_buffer_destroy(source));
    EXPECT_EQ(ask<std::int32_t>(cuhitch_event_query, copied), 1);
  }
  EXPECT_EQ(content_of(result), (Bytes{1, 2}));
  ASSERT_OK(cuCtxDestroy(own));
}

TEST_F(Contexts, ThatTheCallerMadeAreUsedAndMayBeDestroyed) {
  const cuhitch_buffer in_primary = new_buffer_of({1, 2});
  const cuhitch_stream primary_stream = new_stream();
  const auto destroy_unseen = fake::driver_symbol<CUresult(CUcontext)>("cuCtxDestroy_v2");
  for (const auto destroy : {cuCtxDestroy, destroy_unseen}) {
    CUcontext own = nullptr;
    ASSERT_OK(cuCtxCreate(&own, nullptr, 0, 0));
    EXPECT_EQ(ask<void*>(cuhitch_device_get_context, 0), own);
    const cuhitch_buffer buffer = new_buffer(2);
    const cuhitch_stream stream = new_stream();
    EXPECT_EQ(ask<CUcontext>(cuStreamGetCtx, native_of(stream)), own);
    EXPECT_OK(cuhitch_buffer_copy(buffer, 0, in_primary, 0, 2));
    EXPECT_GIVES(cuhitch_event_record(new_event(), primary_stream), CUHITCH_ERROR_INVALID_ARGUMENT,
                 "another context");
    EXPECT_EQ(current_context(), own);
    on_new_thread([&] { EXPECT_EQ(content_of(buffer), (Bytes{1, 2})); });

    ASSERT_OK(destroy(own));
    EXPECT_GIVES(cuhitch_stream_synchronize(stream), CUHITCH_ERROR_CONTEXT_LOST);
    EXPECT_GIVES(cuhitch_buffer_copy(in_primary, 0, buffer, 0, 2), CUHITCH_ERROR_CONTEXT_LOST);
    EXPECT_OK(cuhitch_stream_synchronize(primary_stream));
  }
}

}  // namespace
}  // namespace on_device
