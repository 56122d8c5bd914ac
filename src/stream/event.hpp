#pragma once

#include "context/context.hpp"
#include "dispatch/calls.hpp"

namespace hitch::device {

class Event final : public ContextObject {
 public:
  static constexpr HandleKind kind = HandleKind::event;

  using ContextObject::ContextObject;

  CUevent native = nullptr;
  bool has_timing = false;
  // Another library may record it too, so this serves only to explain a refusal.
  std::atomic<bool> was_recorded{false};
  // Whether a stream that waits for it could thereby join a capture.
  std::atomic<bool> may_be_captured{false};

 private:
  Result<> release_native() override { return HITCH_DRIVER(cuEventDestroy, native); }
};

}  // namespace hitch::device
