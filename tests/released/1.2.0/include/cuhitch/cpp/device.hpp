#ifndef CUHITCH_CPP_DEVICE_HPP
#define CUHITCH_CPP_DEVICE_HPP
#include <cuhitch/buffer.h>
#include <cuhitch/device.h>
#include <cuhitch/event.h>
#include <cuhitch/graph.h>
#include <cuhitch/pool.h>
#include <cuhitch/stream.h>
#include <cuhitch/cpp/owner.hpp>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>
namespace cuhitch {
inline std::int32_t device_count() {
  return detail::get<std::int32_t>(cuhitch_device_count);
}
inline std::int32_t current_device() {
  return detail::get<std::int32_t>(cuhitch_device_get_current);
}
inline void set_current_device(std::int32_t device) {
  check(cuhitch_device_set_current(device));
}
inline cuhitch_device_info device_info(std::int32_t device) {
  return detail::get<cuhitch_device_info>(cuhitch_device_get_info, device);
}
inline void synchronize() {
  check(cuhitch_device_synchronize(current_device()));
}
class Event;
class Graph;
class Stream : public detail::Owner<Stream, cuhitch_stream_destroy> {
 public:
  static Stream create(std::uint32_t flags = 0, std::int32_t priority = 0) {
    return detail::make<Stream>(cuhitch_stream_create, flags, priority);
  }
  static Stream wrap(void* native) { return detail::make<Stream>(cuhitch_stream_wrap, native); }
  [[nodiscard]] void* native() const {
    return detail::get<void*>(cuhitch_stream_get_native, handle());
  }
  [[nodiscard]] bool done() const {
    return detail::get<std::int32_t>(cuhitch_stream_query, handle()) != 0;
  }
  void synchronize() const { check(cuhitch_stream_synchronize(handle())); }
  void wait(const Event& event) const;
  template <class Work>
  Graph capture(Work&& work) const;
};
struct StreamRef {
  StreamRef() = default;
  StreamRef(const Stream& stream) noexcept : handle(stream.handle()) {}
  cuhitch_stream handle = 0;
};
class Event : public detail::Owner<Event, cuhitch_event_destroy> {
 public:
  static Event create(std::uint32_t flags = 0) {
    return detail::make<Event>(cuhitch_event_create, flags);
  }
  void record(StreamRef stream = {}) const { check(cuhitch_event_record(handle(), stream.handle)); }
  [[nodiscard]] bool done() const {
    return detail::get<std::int32_t>(cuhitch_event_query, handle()) != 0;
  }
  void synchronize() const { check(cuhitch_event_synchronize(handle())); }
  [[nodiscard]] float elapsed_time(const Event& later) const {
    return detail::get<float>(cuhitch_event_elapsed_time, handle(), later.handle());
  }
};
class Graph : public detail::Owner<Graph, cuhitch_graph_destroy> {
 public:
  void launch(StreamRef stream = {}) const { check(cuhitch_graph_launch(handle(), stream.handle)); }
};
inline void Stream::wait(const Event& event) const {
  check(cuhitch_stream_wait_event(handle(), event.handle()));
}
template <class Work>
Graph Stream::capture(Work&& work) const {
  check(cuhitch_graph_begin_capture(handle()));
  try {
    std::forward<Work>(work)();
  } catch (...) {
    cuhitch_graph unwanted = 0;
    cuhitch_graph_end_capture(handle(), &unwanted);
    cuhitch_graph_destroy(unwanted);
    throw;
  }
  return detail::make<Graph>(cuhitch_graph_end_capture, handle());
}
class Buffer : public detail::Owner<Buffer, cuhitch_buffer_destroy> {
 public:
  static Buffer create(std::uint64_t size, std::int32_t kind = CUHITCH_MEMORY_DEVICE,
                       std::uint32_t flags = 0) {
    return detail::make<Buffer>(cuhitch_buffer_create, kind, size, flags);
  }
  static Buffer wrap(void* address, std::uint64_t size) {
    return detail::make<Buffer>(cuhitch_buffer_wrap, address, size);
  }
  template <class Items>
  static Buffer from_host(const Items& items) {
    using Item = std::remove_reference_t<decltype(*std::data(items))>;
    static_assert(std::is_trivially_copyable_v<Item>, "the items must be trivially copyable");
    Buffer buffer = create(std::size(items) * sizeof(Item));
    buffer.write(0, std::data(items), std::size(items) * sizeof(Item));
    return buffer;
  }
  [[nodiscard]] cuhitch_buffer_info info() const {
    return detail::get<cuhitch_buffer_info>(cuhitch_buffer_get_info, handle());
  }
  [[nodiscard]] std::uint64_t size() const {
    return detail::get<cuhitch_buffer_info>(cuhitch_buffer_describe, handle()).size;
  }
  [[nodiscard]] Buffer view(std::uint64_t offset, std::uint64_t size) const {
    return detail::make<Buffer>(cuhitch_buffer_view, handle(), offset, size);
  }
  void write(std::uint64_t offset, const void* host, std::uint64_t size,
             std::optional<StreamRef> stream = {}) const {
    check(stream ? cuhitch_buffer_write_async(handle(), offset, host, size, stream->handle)
                 : cuhitch_buffer_write(handle(), offset, host, size));
  }
  void read(std::uint64_t offset, void* host, std::uint64_t size,
            std::optional<StreamRef> stream = {}) const {
    check(stream ? cuhitch_buffer_read_async(handle(), offset, host, size, stream->handle)
                 : cuhitch_buffer_read(handle(), offset, host, size));
  }
  void copy(std::uint64_t offset, const Buffer& source, std::uint64_t source_offset,
            std::uint64_t size, std::optional<StreamRef> stream = {}) const {
    check(stream ? cuhitch_buffer_copy_async(handle(), offset, source.handle(), source_offset, size,
                                             stream->handle)
                 : cuhitch_buffer_copy(handle(), offset, source.handle(), source_offset, size));
  }
  void fill(std::uint64_t offset, std::uint8_t value, std::uint64_t size,
            std::optional<StreamRef> stream = {}) const {
    check(stream ? cuhitch_buffer_fill_async(handle(), offset, value, size, stream->handle)
                 : cuhitch_buffer_fill(handle(), offset, value, size));
  }
  template <class Item>
  [[nodiscard]] std::vector<Item> to_vector() const {
    static_assert(std::is_trivially_copyable_v<Item>, "the items must be trivially copyable");
    const std::uint64_t bytes = size();
    if (bytes % sizeof(Item) != 0) {
      throw Error(CUHITCH_ERROR_WRONG_TYPE, "the buffer's size is no multiple of the item's");
    }
    std::vector<Item> items(bytes / sizeof(Item));
    read(0, items.data(), bytes);
    return items;
  }
};
class MemoryPool : public detail::Owner<MemoryPool, cuhitch_pool_destroy> {
 public:
  static MemoryPool create(std::int32_t device) {
    return detail::make<MemoryPool>(cuhitch_pool_create, device);
  }
  [[nodiscard]] Buffer allocate(std::uint64_t size, StreamRef stream = {}) const {
    return detail::make<Buffer>(cuhitch_buffer_create_async, handle(), size, stream.handle);
  }
};
}  // namespace cuhitch
#endif
