#include <numeric>

#include "device/on_device.hpp"

namespace on_device {
namespace {

using Buffers = OnDevice;
using Addresses = OnDevice;

constexpr std::array allocated_kinds{CUHITCH_MEMORY_DEVICE, CUHITCH_MEMORY_MANAGED,
                                     CUHITCH_MEMORY_PINNED};

TEST_F(Buffers, OfEveryKindCopyToEveryKind) {
  Page page;
  const std::array buffers{new_buffer(6), new_buffer(6, CUHITCH_MEMORY_MANAGED),
                           new_buffer(6, CUHITCH_MEMORY_PINNED),
                           buffer_from(cuhitch_buffer_register, &page, 6, 0)};
  for (const cuhitch_buffer from : buffers) {
    for (const cuhitch_buffer to : buffers) {
      if (from == to) continue;
      EXPECT_OK(cuhitch_buffer_fill(from, 0, 7, 6));
      EXPECT_OK(cuhitch_buffer_write(from, 2, Bytes{1, 2, 3}.data(), 3));
      EXPECT_OK(cuhitch_buffer_fill(to, 0, 9, 6));
      EXPECT_OK(cuhitch_buffer_copy(to, 2, from, 1, 3));
      EXPECT_EQ(content_of(to), (Bytes{9, 9, 7, 1, 2, 9}));
    }
  }
  destroy_all();
}

TEST_F(Buffers, SayWhereTheHostAndKernelsFindThem) {
  for (const std::int32_t kind : allocated_kinds) {
    const cuhitch_buffer buffer = new_buffer(100, kind);
    const cuhitch_buffer_info info = info_of(buffer);
    EXPECT_EQ(info.kind, kind);
    EXPECT_EQ(info.device, 0);
    EXPECT_EQ(info.size, 100U);
    EXPECT_OK(cuhitch_memory_fill(info.device_address, 5, 100));
    EXPECT_EQ(content_of(buffer), Bytes(100, 5));
    ASSERT_EQ(info.host_address == nullptr, kind == CUHITCH_MEMORY_DEVICE);
    if (info.host_address == nullptr) continue;
    EXPECT_EQ(static_cast<std::uint8_t*>(info.host_address)[99], 5);
  }
}

TEST_F(Buffers, ArePinnedWithEachFlag) {
  for (std::uint32_t flags = 0; flags < 8; ++flags) {
    const cuhitch_buffer buffer = new_buffer(4, CUHITCH_MEMORY_PINNED, flags);
    EXPECT_OK(cuhitch_buffer_fill(buffer, 0, 3, 4));
    EXPECT_EQ(content_of(buffer), Bytes(4, 3));
    if (is_fake()) continue;
    unsigned kept = 0;
    EXPECT_OK(cuMemHostGetFlags(&kept, info_of(buffer).host_address));
    // The other two are always in force with unified addressing.
    EXPECT_EQ(kept & CU_MEMHOSTALLOC_WRITECOMBINED, flags & CUHITCH_PINNED_WRITE_COMBINED);
  }
}

TEST_F(Buffers, RefuseKindsFlagsAndSizesThatMeanNothing) {
  Page page;
  cuhitch_buffer buffer = 0;
  constexpr cuhitch_status invalid = CUHITCH_ERROR_INVALID_ARGUMENT;
  EXPECT_GIVES(cuhitch_buffer_create(CUHITCH_MEMORY_HOST, 1, 0, &buffer), invalid, "kind is 0");
  EXPECT_GIVES(cuhitch_buffer_create(4, 1, 0, &buffer), invalid, "kind is 4");
  EXPECT_GIVES(cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, 1, 1, &buffer), invalid, "flags");
  EXPECT_GIVES(cuhitch_buffer_create(CUHITCH_MEMORY_PINNED, 1, 8, &buffer), invalid, "0x8");
  EXPECT_GIVES(cuhitch_buffer_register(&page, 1, CUHITCH_PINNED_WRITE_COMBINED, &buffer), invalid);
  EXPECT_GIVES(cuhitch_buffer_register(nullptr, 1, 0, &buffer), invalid, "host is null");
  EXPECT_GIVES(cuhitch_buffer_register(&page, UINT64_MAX, 0, &buffer), CUHITCH_ERROR_OUT_OF_RANGE);
  EXPECT_GIVES(cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, UINT64_MAX, 0, &buffer),
               CUHITCH_ERROR_OUT_OF_RANGE, "negative number -1");
  EXPECT_GIVES(cuhitch_buffer_create_async(0, UINT64_MAX, 0, &buffer), CUHITCH_ERROR_OUT_OF_RANGE);
}

TEST_F(Buffers, TooLargeForTheDeviceSayHowLargeAndSpoilNothing) {
  cuhitch_buffer buffer = 1;
  EXPECT_GIVES(cuhitch_buffer_create(CUHITCH_MEMORY_DEVICE, 1ULL << 44U, 0, &buffer),
               from_driver(CUDA_ERROR_OUT_OF_MEMORY), "17592186044416 bytes for device 0");
  EXPECT_EQ(buffer, 0U);
  EXPECT_EQ(content_of(new_buffer_of({1})), Bytes{1});
}

TEST_F(Buffers, RefuseRangesOutsideThemAndTouchNothing) {
  const cuhitch_buffer buffer = new_buffer_of({1, 2, 3, 4});
  const cuhitch_buffer large = new_buffer_of(Bytes(16));
  Bytes host(16);
  cuhitch_buffer view = 0;
  const std::pair<std::uint64_t, std::uint64_t> ranges[] = {
      {0, 5}, {4, 1}, {5, 0}, {2, UINT64_MAX}, {UINT64_MAX, 2}};
  for (const auto& [offset, size] : ranges) {
    for (const cuhitch_status status :
         {cuhitch_buffer_write(buffer, offset, host.data(), size),
          cuhitch_buffer_read(buffer, offset, host.data(), size),
          cuhitch_buffer_fill(buffer, offset, 0, size),
          cuhitch_buffer_copy(buffer, offset, large, 0, size),
          cuhitch_buffer_copy(large, 0, buffer, offset, size),
          cuhitch_buffer_write_async(buffer, offset, host.data(), size, 0),
          cuhitch_buffer_read_async(buffer, offset, host.data(), size, 0),
          cuhitch_buffer_fill_async(buffer, offset, 0, size, 0),
          cuhitch_buffer_copy_async(buffer, offset, large, 0, size, 0),
          cuhitch_buffer_view(buffer, offset, size, &view)}) {
      EXPECT_GIVES(status, CUHITCH_ERROR_OUT_OF_RANGE, "a buffer of 4 bytes");
    }
  }
  EXPECT_GIVES(cuhitch_buffer_read(buffer, 0, nullptr, 1), CUHITCH_ERROR_INVALID_ARGUMENT, "null");
  EXPECT_GIVES(cuhitch_buffer_copy(buffer, 0, buffer, 1, 2), CUHITCH_ERROR_INVALID_ARGUMENT,
               "overlap");
  EXPECT_EQ(host, Bytes(16));
  EXPECT_EQ(content_of(large), Bytes(16));
  EXPECT_OK(cuhitch_buffer_copy(buffer, 0, buffer, 2, 2));
  EXPECT_EQ(content_of(buffer), (Bytes{3, 4, 3, 4}));
}

TEST_F(Buffers, MayBeEmpty) {
  std::vector buffers{buffer_from(cuhitch_buffer_register, nullptr, 0, 0),
                      buffer_from(cuhitch_buffer_wrap, nullptr, 0),
                      buffer_from(cuhitch_buffer_view, new_buffer(4), 4, 0)};
  for (const std::int32_t kind : allocated_kinds) buffers.push_back(new_buffer(0, kind));
  for (const cuhitch_buffer buffer : buffers) {
    EXPECT_EQ(info_of(buffer).size, 0U);
    EXPECT_OK(cuhitch_buffer_write(buffer, 0, nullptr, 0));
    EXPECT_OK(cuhitch_buffer_copy(buffer, 0, buffer, 0, 0));
    EXPECT_GIVES(cuhitch_buffer_fill(buffer, 0, 0, 1), CUHITCH_ERROR_OUT_OF_RANGE);
  }
}

TEST_F(Buffers, HaveViewsThatEndWithTheOwner) {
  const cuhitch_buffer whole = new_buffer_of({0, 1, 2, 3, 4, 5});
  const cuhitch_buffer outer = buffer_from(cuhitch_buffer_view, whole, 1, 4);
  const cuhitch_buffer inner = buffer_from(cuhitch_buffer_view, outer, 1, 2);
  EXPECT_OK(cuhitch_buffer_destroy(outer));
  EXPECT_OK(cuhitch_buffer_fill(inner, 0, 9, 2));
  EXPECT_EQ(content_of(whole), (Bytes{0, 1, 9, 9, 4, 5}));
  EXPECT_OK(cuhitch_buffer_destroy(whole));
  EXPECT_GIVES(cuhitch_buffer_fill(inner, 0, 9, 2), CUHITCH_ERROR_INVALID_HANDLE, "was destroyed");
  EXPECT_OK(cuhitch_buffer_destroy(inner));
}

TEST_F(Buffers, RegisterHostMemoryUntilTheyAreDestroyed) {
  Page page;
  for (std::uint32_t flags = 0; flags < 4; ++flags) {
    cuhitch_buffer buffer = buffer_from(cuhitch_buffer_register, &page, sizeof page, flags);
    EXPECT_EQ(what_is(&page).kind, CUHITCH_MEMORY_PINNED);
    EXPECT_OK(cuhitch_buffer_fill(buffer, flags, 8, 1));
    EXPECT_EQ(page.bytes.at(flags), 8);
    cuhitch_buffer again = 0;
    EXPECT_GIVES(cuhitch_buffer_register(&page, sizeof page, flags, &again),
                 from_driver(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED));
    EXPECT_OK(cuhitch_buffer_destroy(buffer));
    EXPECT_EQ(what_is(&page).kind, CUHITCH_MEMORY_HOST);
  }
}

TEST_F(Buffers, WrapMemoryWithoutOwningIt) {
  cuhitch_buffer wrapped = 0;
  for (const std::int32_t kind : allocated_kinds) {
    const cuhitch_buffer owner = new_buffer(4, kind);
    char* address = static_cast<char*>(info_of(owner).device_address);
    EXPECT_OK(cuhitch_buffer_fill(owner, 0, 1, 4));
    EXPECT_GIVES(cuhitch_buffer_wrap(address + 1, 4, &wrapped), CUHITCH_ERROR_OUT_OF_RANGE,
                 "ends 3 bytes after");
    wrapped = buffer_from(cuhitch_buffer_wrap, address + 1, 3);
    EXPECT_EQ(info_of(wrapped).kind, kind);
    EXPECT_OK(cuhitch_buffer_fill(wrapped, 1, 2, 2));
    EXPECT_OK(cuhitch_buffer_destroy(wrapped));
    EXPECT_EQ(content_of(owner), (Bytes{1, 1, 2, 2}));
  }
  EXPECT_GIVES(cuhitch_buffer_wrap(&wrapped, 1, &wrapped), CUHITCH_ERROR_INVALID_ARGUMENT,
               "use cuhitch_buffer_register");
}

TEST_F(Buffers, QueueTheirWorkInTheStreamsOrder) {
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  auto* host =
      static_cast<std::uint8_t*>(info_of(new_buffer(8, CUHITCH_MEMORY_PINNED)).host_address);
  std::iota(host, host + 8, std::uint8_t{1});
  const cuhitch_buffer first = new_buffer(4);
  const cuhitch_buffer second = new_buffer(4);
  {
    const Gate gate(stream);
    EXPECT_OK(cuhitch_buffer_write_async(first, 0, host, 4, stream));
    EXPECT_OK(cuhitch_buffer_fill_async(first, 1, 0, 2, stream));
    EXPECT_OK(cuhitch_buffer_copy_async(second, 0, first, 0, 4, stream));
    EXPECT_OK(cuhitch_buffer_read_async(second, 0, host + 4, 4, stream));
    EXPECT_EQ(Bytes(host + 4, host + 8), (Bytes{5, 6, 7, 8}));
  }
  EXPECT_OK(cuhitch_stream_synchronize(stream));
  EXPECT_EQ(Bytes(host + 4, host + 8), (Bytes{1, 0, 0, 4}));
}

TEST_F(Buffers, HaveArrivedWhenABlockingCallReturns) {
  const cuhitch_buffer pinned = new_buffer(4, CUHITCH_MEMORY_PINNED);
  const auto* host = static_cast<std::uint8_t*>(info_of(pinned).host_address);
  const Gate gate(0, Gate::briefly);
  EXPECT_OK(cuhitch_buffer_fill(pinned, 0, 6, 4));
  EXPECT_EQ(Bytes(host, host + 4), Bytes(4, 6));
}

TEST_F(Buffers, WaitForQueuedWorkWhenDestroyed) {
  Page page;
  const cuhitch_stream stream = new_stream(CUHITCH_STREAM_NON_BLOCKING);
  // Neighbours, so that no free below gives a whole block back to the system.
  for (const std::int32_t kind : allocated_kinds) new_buffer(4, kind);
  std::vector buffers{buffer_from(cuhitch_buffer_register, &page, 4, 0),
                      buffer_from(cuhitch_buffer_wrap, info_of(new_buffer(4)).device_address, 4)};
  for (const std::int32_t kind : allocated_kinds) buffers.push_back(new_buffer(4, kind));
  if (cuhitch_has_function("cuMemAllocAsync") == 1) {
    buffers.push_back(buffer_from(cuhitch_buffer_create_async, 0, 4, stream));
  }
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const Gate gate(stream, Gate::briefly);
    EXPECT_OK(cuhitch_buffer_fill_async(buffers[index], 0, 1, 4, stream));
    EXPECT_OK(cuhitch_buffer_destroy(buffers[index]));
    EXPECT_TRUE(is_done(stream)) << index;
  }
}

TEST_F(Buffers, AreDestroyedWithoutSpoilingACapture) {
  Page page;
  const cuhitch_stream stream = new_stream();
  const cuhitch_buffer kept = new_buffer(4);
  Maker garbage;
  for (const std::int32_t kind : allocated_kinds) garbage.new_buffer(4, kind);
  garbage.buffer_from(cuhitch_buffer_register, &page, 4, 0);
  garbage.buffer_from(cuhitch_buffer_wrap, info_of(kept).device_address, 4);
  garbage.new_stream();
  garbage.new_event();
  if (cuhitch_has_function("cuMemAllocAsync") == 1) {
    garbage.buffer_from(cuhitch_buffer_create_async, garbage.new_pool(), 4, 0);
  }

  ASSERT_OK(cuStreamBeginCapture(native_of(stream), CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_EQ(ask<cuhitch_stream_info>(cuhitch_stream_get_info, stream).capturing, 1);
  EXPECT_OK(cuhitch_buffer_fill_async(kept, 0, 1, 4, stream));
  garbage.destroy_all();
  CUgraph graph = nullptr;
  ASSERT_OK(cuStreamEndCapture(native_of(stream), &graph));
  EXPECT_OK(cuGraphDestroy(graph));
  // An older driver does not tell when another library's graph ends, so that keeps its buffer.
  if (cuhitch_has_function("cuUserObjectCreate") == 0) {
    EXPECT_OK(cuhitch_device_reset(0));
  }
}

TEST_F(Addresses, SayWhatTheyAre) {
  for (const std::int32_t kind : allocated_kinds) {
    const cuhitch_buffer_info buffer = info_of(new_buffer(100, kind));
    char* start = static_cast<char*>(buffer.device_address);
    const cuhitch_memory_info info = what_is(start + 10);
    EXPECT_EQ(info.kind, kind);
    EXPECT_EQ(info.device, 0);
    EXPECT_EQ(info.device_address, start + 10);
    EXPECT_EQ(info.host_address, kind == CUHITCH_MEMORY_DEVICE ? nullptr : start + 10);
    EXPECT_EQ(info.range_start, start);
    EXPECT_EQ(info.range_size, 100U);
  }
  int local = 0;
  for (void* address : {static_cast<void*>(&local), static_cast<void*>(nullptr)}) {
    const cuhitch_memory_info info = what_is(address);
    EXPECT_EQ(info.kind, CUHITCH_MEMORY_HOST);
    EXPECT_EQ(info.device, -1);
    EXPECT_EQ(info.device_address, nullptr);
    EXPECT_EQ(info.host_address, address);
  }
}

TEST_F(Addresses, ImplyTheDirectionOfACopy) {
  char* device = static_cast<char*>(info_of(new_buffer(8)).device_address);
  const cuhitch_stream stream = new_stream();
  Bytes host{1, 2, 3, 4, 0, 0, 0, 0};
  EXPECT_OK(cuhitch_memory_copy(&host[4], host.data(), 4));
  EXPECT_OK(cuhitch_memory_copy(device, &host[4], 4));
  EXPECT_OK(cuhitch_memory_copy_async(device + 4, device, 4, stream));
  EXPECT_OK(cuhitch_memory_fill_async(device + 3, 9, 2, stream));
  EXPECT_OK(cuhitch_memory_copy(host.data(), device, 8));
  EXPECT_EQ(host, (Bytes{1, 2, 3, 9, 9, 2, 3, 4}));

  EXPECT_OK(cuhitch_memory_copy(nullptr, nullptr, 0));
  EXPECT_GIVES(cuhitch_memory_copy(device, nullptr, 1), CUHITCH_ERROR_INVALID_ARGUMENT, "source");
  EXPECT_GIVES(cuhitch_memory_fill(nullptr, 0, 1), CUHITCH_ERROR_INVALID_ARGUMENT, "destination");
  EXPECT_GIVES(cuhitch_memory_fill(device, 0, UINT64_MAX), CUHITCH_ERROR_OUT_OF_RANGE);
}

}  // namespace
}  // namespace on_device
