// Memory that something else uses by its address: loans, and exports through DLPack.
#include "device/on_device.hpp"

namespace on_device {
namespace {

// A DLManagedTensorVersioned.
struct Exported {
  std::array<std::uint32_t, 2> version;
  void* context;
  void (*deleter)(Exported*);
  std::uint64_t flags;
  void* data;
  std::array<std::int32_t, 3> device_and_rank;
  std::array<std::uint8_t, 4> type;
  const std::int64_t* shape;
  const std::int64_t* strides;
};

using Lending = OnDevice;

TEST_F(Lending, KeepsTheMemoryPastTheBuffersEndAndForbidsAReset) {
  const cuhitch_buffer buffer = new_buffer(8, CUHITCH_MEMORY_PINNED);
  const void* host = info_of(buffer).host_address;
  const cuhitch_buffer loan = buffer_from(cuhitch_buffer_lend, buffer);
  EXPECT_OK(cuhitch_buffer_destroy(buffer));
  EXPECT_GIVES(cuhitch_device_reset(0), CUHITCH_ERROR_INVALID_STATE, "pinned or managed");
  EXPECT_OK(cuhitch_device_trim(0));
  EXPECT_EQ(what_is(host).kind, CUHITCH_MEMORY_PINNED);
  EXPECT_OK(cuhitch_buffer_destroy(loan));
  EXPECT_EQ(what_is(host).kind, CUHITCH_MEMORY_HOST);
  EXPECT_OK(cuhitch_device_reset(0));
}

TEST_F(Lending, KeepsTheCallersMemoryOnlyIfItHasATokenAndIsOtherwiseRefusedAfterwards) {
  constexpr std::uint64_t keeper = 78;
  Page page;
  void* address = info_of(new_buffer(8)).device_address;
  const auto tokens_back = [] {
    std::uint64_t token = 0;
    return ask<std::uint64_t>(cuhitch_collect, keeper, &token, 1U);
  };
  for (const bool is_registered : {false, true}) {
    const cuhitch_buffer buffer =
        is_registered ? buffer_from(cuhitch_buffer_register, &page, 8, CUHITCH_PINNED_MAPPED)
                      : buffer_from(cuhitch_buffer_wrap, address, 8);
    const cuhitch_buffer early = buffer_from(cuhitch_buffer_lend, buffer);
    EXPECT_OK(cuhitch_buffer_fill(early, 0, 3, 8));
    EXPECT_OK(cuhitch_keep_for_buffer(buffer, keeper, 1));
    const cuhitch_buffer loan = buffer_from(cuhitch_buffer_lend, buffer);
    EXPECT_OK(cuhitch_buffer_destroy(buffer));
    EXPECT_OK(cuhitch_device_trim(0));
    EXPECT_GIVES(cuhitch_buffer_fill(early, 0, 4, 8), CUHITCH_ERROR_INVALID_HANDLE, "destroyed");
    EXPECT_EQ(content_of(loan), Bytes(8, 3));
    EXPECT_EQ(what_is(&page).kind, is_registered ? CUHITCH_MEMORY_PINNED : CUHITCH_MEMORY_HOST);
    EXPECT_EQ(tokens_back(), 0);
    EXPECT_OK(cuhitch_buffer_destroy(loan));
    EXPECT_EQ(what_is(&page).kind, CUHITCH_MEMORY_HOST);
    EXPECT_EQ(tokens_back(), 1);
  }
}

TEST_F(Lending, AnExportDescribesTheBufferAndEndsWithItsDeleter) {
  const cuhitch_buffer buffer = new_buffer(24);
  const std::array<std::int64_t, 2> shape{2, 3};
  auto* tensor = static_cast<Exported*>(ask<void*>(cuhitch_buffer_export_dlpack, buffer,
                                                   CUHITCH_ELEMENT_FLOAT32, shape.data(), 2U,
                                                   unsigned{CUHITCH_DLPACK_READ_ONLY}));
  const void* address = info_of(buffer).device_address;
  EXPECT_EQ(tensor->data, address);
  EXPECT_EQ(tensor->device_and_rank, (std::array{2, 0, 2}));
  EXPECT_EQ(tensor->type, (std::array<std::uint8_t, 4>{2, 32, 1, 0}));
  EXPECT_EQ(std::tuple(tensor->shape[1], tensor->strides[0], tensor->flags), std::tuple(3, 3, 1U));
  EXPECT_OK(cuhitch_drop(buffer));
  EXPECT_OK(cuhitch_device_trim(0));
  EXPECT_EQ(what_is(address).kind, CUHITCH_MEMORY_DEVICE);
  on_new_thread([&] { tensor->deleter(tensor); });
  EXPECT_NE(ask<std::uint64_t>(cuhitch_device_get_held_memory, 0), 0);
  EXPECT_OK(cuhitch_device_trim(0));
  EXPECT_EQ(what_is(address).kind, CUHITCH_MEMORY_HOST);
}

TEST_F(Lending, AnExportWhoseShapeIsNotTheBuffersIsRefused) {
  const cuhitch_buffer buffer = new_buffer(24);
  void* tensor = nullptr;
  using Shape = std::array<std::int64_t, 2>;
  for (const Shape& shape : {Shape{2, 2}, Shape{-2, -3}, Shape{0, 6}, Shape{INT64_MAX, 4}}) {
    EXPECT_GIVES(
        cuhitch_buffer_export_dlpack(buffer, CUHITCH_ELEMENT_INT32, shape.data(), 2, 0, &tensor),
        CUHITCH_ERROR_OUT_OF_RANGE, "24 bytes");
  }
}

using NamedDevices = OnDevice;

TEST_F(NamedDevices, ACallThatNamesItsDeviceIgnoresTheThreadsAndLeavesItAlone) {
  Page host;
  const auto device_of = [](cuhitch_stream stream) {
    return ask<cuhitch_stream_info>(cuhitch_stream_get_info, stream).device;
  };
  const auto make_all = [&] {
    CUcontext before = current_context();
    EXPECT_EQ(info_of(buffer_from(cuhitch_buffer_create_on, 1, 1, 8, 0)).device, 1);
    EXPECT_EQ(info_of(buffer_from(cuhitch_buffer_register_on, 2, &host, 8, 0)).device, 2);
    EXPECT_EQ(device_of(make(cuhitch_stream_destroy, cuhitch_stream_create_on, 2, 0, 0)), 2);
    const auto usual = make(cuhitch_stream_destroy, cuhitch_stream_wrap_on, 1, nullptr);
    EXPECT_EQ(info_of(buffer_from(cuhitch_buffer_create_async, 0, 8, usual)).device, 1);
    EXPECT_OK(
        cuhitch_event_record(make(cuhitch_event_destroy, cuhitch_event_create_on, 1, 0), usual));
    EXPECT_EQ(current_context(), before);
    destroy_all();
  };
  make_all();
  on_new_thread(make_all);
  cuhitch_event event = 5;
  EXPECT_GIVES(cuhitch_event_create_on(3, 0, &event), CUHITCH_ERROR_OUT_OF_RANGE, "no device 3");
  EXPECT_EQ(event, 0);
}

}  // namespace
}  // namespace on_device
