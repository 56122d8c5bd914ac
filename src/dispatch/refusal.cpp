#include "dispatch/refusal.hpp"

namespace hitch::dispatch {
namespace {

struct Refusal {
  const char* reason;
  int code;
  Slot slot;
};

constinit thread_local Refusal last_refusal{};

}  // namespace

void note_refusal(int code, const char* reason) noexcept {
  last_refusal.reason = reason;
  last_refusal.code = code;
}

const char* refusal_of(Slot slot, int code) noexcept {
  return last_refusal.slot == slot && last_refusal.code == code ? last_refusal.reason : nullptr;
}

Slot adapting_slot() noexcept {
  return last_refusal.slot;
}

Adapting::Adapting(Slot slot) noexcept : slot_(slot) {
  last_refusal.slot = slot;
  last_refusal.reason = nullptr;
}

Adapting::~Adapting() {
  last_refusal.slot = slot_;
}

}  // namespace hitch::dispatch
