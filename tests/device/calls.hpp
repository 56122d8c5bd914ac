// One valid call of each function of the device API, for the rules that hold for all of them.
#pragma once

#include <algorithm>
#include <cstring>

#include "device/on_device.hpp"

namespace on_device {

inline constexpr std::uint64_t call_size = 256;

// What the calls work on. The buffers and the addresses have at least call_size bytes.
struct Objects {
  cuhitch_buffer buffer = 0;
  cuhitch_buffer source = 0;
  cuhitch_stream stream = 0;
  cuhitch_event event = 0;
  cuhitch_event end = 0;
  cuhitch_pool pool = 0;
  void* address = nullptr;
  void* host = nullptr;
};

struct HandleRole {
  const char* name;
  std::uint64_t Objects::* member;
  Destroy destroy;
};

inline const std::array<HandleRole, 6> roles{{
    {"o.buffer", &Objects::buffer, cuhitch_buffer_destroy},
    {"o.source", &Objects::source, cuhitch_buffer_destroy},
    {"o.stream", &Objects::stream, cuhitch_stream_destroy},
    {"o.event", &Objects::event, cuhitch_event_destroy},
    {"o.end", &Objects::end, cuhitch_event_destroy},
    {"o.pool", &Objects::pool, cuhitch_pool_destroy},
}};

inline Objects make_objects(Maker& maker, Page& page) {
  Objects objects{.buffer = maker.new_buffer(call_size),
                  .source = maker.new_buffer(call_size),
                  .stream = maker.new_stream(),
                  .event = maker.new_event(),
                  .end = maker.new_event(),
                  .pool = maker.new_pool(ask<std::int32_t>(cuhitch_device_get_current)),
                  .address = info_of(maker.new_buffer(call_size)).device_address,
                  .host = &page};
  EXPECT_OK(cuhitch_event_record(objects.event, objects.stream));
  EXPECT_OK(cuhitch_event_record(objects.end, objects.stream));
  EXPECT_OK(cuhitch_stream_synchronize(objects.stream));
  return objects;
}

struct OutputShape {
  std::size_t size = 0;
  bool is_struct = false;
  // For a handle.
  Destroy destroy = nullptr;
};

// Room for any output. It starts out as rubbish, and destroys a handle that it receives.
class Output {
 public:
  static constexpr std::uint8_t rubbish = 0xee;

  explicit Output(const OutputShape& shape) : shape_(shape) {
    bytes_.fill(rubbish);
    if (shape.is_struct) set_struct_size(shape.size);
  }
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() {
    if (shape_.destroy == nullptr || bytes_[7] == rubbish) return;
    std::uint64_t handle = 0;
    std::memcpy(&handle, bytes_.data(), sizeof handle);
    EXPECT_OK(shape_.destroy(handle));
  }

  void set_struct_size(std::size_t size) {
    const auto narrow = static_cast<std::uint32_t>(size);
    std::memcpy(bytes_.data(), &narrow, sizeof narrow);
  }
  [[nodiscard]] bool holds_only(std::uint8_t value, std::size_t from, std::size_t to) const {
    return std::all_of(&bytes_.at(from), &bytes_.at(to), [&](auto byte) { return byte == value; });
  }
  [[nodiscard]] bool is_zero() const {
    return holds_only(0, shape_.is_struct ? 4 : 0, shape_.size);
  }
  void* data() { return bytes_.data(); }

 private:
  OutputShape shape_;
  alignas(8) std::array<std::uint8_t, 512> bytes_{};
};

struct Call {
  struct AnyPointer {
    void* address;
    template <class T>
    operator T*() const {  // NOLINT(*-explicit-constructor,*-explicit-conversions)
      return static_cast<T*>(address);
    }
  };

  std::string name;
  std::string arguments;
  OutputShape output;
  cuhitch_status (*function)(const Objects& o, AnyPointer out);

  [[nodiscard]] bool takes(const char* part) const { return support::contains(arguments, part); }
  [[nodiscard]] bool takes_a_handle() const {
    return std::ranges::any_of(roles, [&](const HandleRole& role) { return takes(role.name); });
  }
  cuhitch_status operator()(const Objects& objects, void* out) const {
    return function(objects, {out});
  }
  cuhitch_status operator()(const Objects& objects) const {
    return function(objects, {Output(output).data()});
  }
};

#define ON_DEVICE_CALL(output, function, ...)                                          \
  Call {                                                                               \
    "cuhitch_" #function, #__VA_ARGS__, output,                                        \
        []([[maybe_unused]] const Objects& o, [[maybe_unused]] Call::AnyPointer out) { \
          return cuhitch_##function(__VA_ARGS__);                                      \
        }                                                                              \
  }

namespace shape {
inline constexpr OutputShape none;
inline constexpr OutputShape four{4};
inline constexpr OutputShape eight{8};
inline const OutputShape buffer{8, false, cuhitch_buffer_destroy};
inline const OutputShape event{8, false, cuhitch_event_destroy};
inline const OutputShape pool{8, false, cuhitch_pool_destroy};
inline const OutputShape stream{8, false, cuhitch_stream_destroy};
template <class Struct>
inline constexpr OutputShape of{sizeof(Struct), true};
}  // namespace shape

inline thread_local std::uint64_t spare_output = 0;

// All but the releases, cuhitch_device_reset, the export whose output is no handle, and
// cuhitch_device_is_available, which answers where the others fail.
inline const std::vector<Call> calls{
    ON_DEVICE_CALL(shape::four, device_count, out),
    ON_DEVICE_CALL(shape::four, device_get_current, out),
    ON_DEVICE_CALL(shape::none, device_set_current, 0),
    ON_DEVICE_CALL(shape::eight, device_get_context, 0, out),
    ON_DEVICE_CALL(shape::of<cuhitch_device_info>, device_get_info, 0, out),
    ON_DEVICE_CALL(shape::four, device_get_attribute, 0, CU_DEVICE_ATTRIBUTE_WARP_SIZE, out),
    ON_DEVICE_CALL(shape::four, device_get_flags, 0, out),
    ON_DEVICE_CALL(shape::none, device_set_flags, 0, CUHITCH_DEVICE_SCHEDULE_AUTO),
    ON_DEVICE_CALL(shape::eight, device_get_memory, 0, out, &spare_output),
    ON_DEVICE_CALL(shape::eight, device_get_memory, 0, &spare_output, out),
    ON_DEVICE_CALL(shape::eight, device_get_held_memory, 0, out),
    ON_DEVICE_CALL(shape::none, device_trim, 0),
    ON_DEVICE_CALL(shape::none, device_synchronize, 0),
    ON_DEVICE_CALL(shape::four, device_can_access_peer, 0, 0, out),
    ON_DEVICE_CALL(shape::none, device_set_peer_access, 0, 0, 0),

    ON_DEVICE_CALL(shape::buffer, buffer_create, CUHITCH_MEMORY_DEVICE, call_size, 0, out),
    ON_DEVICE_CALL(shape::buffer, buffer_create, CUHITCH_MEMORY_MANAGED, call_size, 0, out),
    ON_DEVICE_CALL(shape::buffer, buffer_create, CUHITCH_MEMORY_PINNED, call_size, 0, out),
    ON_DEVICE_CALL(shape::buffer, buffer_create_async, o.pool, call_size, o.stream, out),
    ON_DEVICE_CALL(shape::buffer, buffer_create_async, 0, call_size, 0, out),
    ON_DEVICE_CALL(shape::buffer, buffer_register, o.host, call_size, 0, out),
    ON_DEVICE_CALL(shape::buffer, buffer_wrap, o.address, call_size, out),
    ON_DEVICE_CALL(shape::buffer, buffer_view, o.buffer, 8, 16, out),
    ON_DEVICE_CALL(shape::buffer, buffer_lend, o.buffer, out),
    ON_DEVICE_CALL(shape::buffer, buffer_create_on, 0, CUHITCH_MEMORY_DEVICE, call_size, 0, out),
    ON_DEVICE_CALL(shape::buffer, buffer_register_on, 0, o.host, call_size, 0, out),
    ON_DEVICE_CALL(shape::of<cuhitch_buffer_info>, buffer_get_info, o.buffer, out),
    ON_DEVICE_CALL(shape::of<cuhitch_buffer_info>, buffer_describe, o.buffer, out),
    ON_DEVICE_CALL(shape::none, buffer_synchronize, o.buffer),
    ON_DEVICE_CALL(shape::none, buffer_write, o.buffer, 0, o.host, call_size),
    ON_DEVICE_CALL(shape::none, buffer_read, o.buffer, 0, o.host, call_size),
    ON_DEVICE_CALL(shape::none, buffer_copy, o.buffer, 0, o.source, 64, 64),
    ON_DEVICE_CALL(shape::none, buffer_fill, o.buffer, 0, 1, call_size),
    ON_DEVICE_CALL(shape::none, buffer_write_async, o.buffer, 0, o.host, call_size, o.stream),
    ON_DEVICE_CALL(shape::none, buffer_read_async, o.buffer, 0, o.host, call_size, o.stream),
    ON_DEVICE_CALL(shape::none, buffer_copy_async, o.buffer, 0, o.source, 64, 64, o.stream),
    ON_DEVICE_CALL(shape::none, buffer_fill_async, o.buffer, 0, 1, call_size, o.stream),

    ON_DEVICE_CALL(shape::of<cuhitch_memory_info>, memory_get_info, o.host, out),
    ON_DEVICE_CALL(shape::none, memory_copy, o.address, o.host, call_size),
    ON_DEVICE_CALL(shape::none, memory_copy_async, o.address, o.host, call_size, o.stream),
    ON_DEVICE_CALL(shape::none, memory_fill, o.address, 1, call_size),
    ON_DEVICE_CALL(shape::none, memory_fill_async, o.address, 1, call_size, o.stream),

    ON_DEVICE_CALL(shape::pool, pool_create, 0, out),
    ON_DEVICE_CALL(shape::pool, pool_get_default, 0, out),
    ON_DEVICE_CALL(shape::eight, pool_get_native, o.pool, out),
    ON_DEVICE_CALL(shape::none, pool_set_current, o.pool),
    ON_DEVICE_CALL(shape::eight, pool_get_attribute, o.pool, CUHITCH_POOL_USED_CURRENT, out),
    ON_DEVICE_CALL(shape::none, pool_set_attribute, o.pool, CUHITCH_POOL_RELEASE_THRESHOLD,
                   UINT64_MAX),
    ON_DEVICE_CALL(shape::none, pool_trim, o.pool, 1U << 30U),

    ON_DEVICE_CALL(shape::stream, stream_create, 0, 0, out),
    ON_DEVICE_CALL(shape::stream, stream_wrap, CU_STREAM_LEGACY, out),
    ON_DEVICE_CALL(shape::stream, stream_create_on, 0, 0, 0, out),
    ON_DEVICE_CALL(shape::stream, stream_wrap_on, 0, CU_STREAM_LEGACY, out),
    ON_DEVICE_CALL(shape::eight, stream_get_native, o.stream, out),
    ON_DEVICE_CALL(shape::of<cuhitch_stream_info>, stream_get_info, o.stream, out),
    ON_DEVICE_CALL(shape::four, stream_query, o.stream, out),
    ON_DEVICE_CALL(shape::none, stream_synchronize, o.stream),
    ON_DEVICE_CALL(shape::none, stream_wait_event, o.stream, o.event),
    ON_DEVICE_CALL(shape::none, stream_wait_event, 0, o.event),
    ON_DEVICE_CALL(shape::none, stream_wait_stream, 0, o.stream),

    ON_DEVICE_CALL(shape::event, event_create, 0, out),
    ON_DEVICE_CALL(shape::event, event_create_on, 0, 0, out),
    ON_DEVICE_CALL(shape::eight, event_get_native, o.event, out),
    ON_DEVICE_CALL(shape::four, event_elapsed_time, o.event, o.end, out),
    ON_DEVICE_CALL(shape::none, event_record, o.event, o.stream),
    ON_DEVICE_CALL(shape::four, event_query, o.event, out),
    ON_DEVICE_CALL(shape::none, event_synchronize, o.event),
};

}  // namespace on_device
