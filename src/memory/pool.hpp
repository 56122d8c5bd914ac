// Memory pools, and the buffers that come from them.
#pragma once

#include <cuhitch/pool.h>

#include "context/context.hpp"

namespace hitch::device {

class Pool final : public ContextObject {
 public:
  static constexpr HandleKind kind = HandleKind::pool;

  using ContextObject::ContextObject;

  CUmemoryPool native = nullptr;
  bool is_owned = false;

 private:
  Result<> release_native() override;
  void release_orphan() override;
};

// What cuhitch_buffer_create_async does.
Result<> create_pool_buffer(cuhitch_pool pool, std::uint64_t size, cuhitch_stream stream,
                            cuhitch_buffer* output);

}  // namespace hitch::device
