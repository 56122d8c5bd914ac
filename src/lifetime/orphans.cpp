#include "lifetime/orphans.hpp"

#include <atomic>
#include <utility>

#include "context/context.hpp"

namespace hitch::device {
namespace {

struct Orphan {
  std::int32_t device;
  std::function<Result<>()> release;
  Orphan* next = nullptr;
};

constinit std::atomic<Orphan*> orphans{nullptr};

void push(Orphan* orphan) {
  orphan->next = orphans;
  while (!orphans.compare_exchange_weak(orphan->next, orphan)) {
  }
}

bool try_to_release(const Orphan& orphan) {
  const auto context = any_context_on(orphan.device);
  if (!context) return false;
  const auto scope = ContextScope::enter(*context);
  if (!scope) return false;
  return static_cast<bool>(orphan.release());
}

}  // namespace

void add_orphan(std::int32_t device, std::function<Result<>()> release) {
  push(new Orphan{device, std::move(release)});
  release_orphans();
}

void release_orphans() {
  if (orphans.load(std::memory_order_relaxed) == nullptr) return;
  for (Orphan* next = orphans.exchange(nullptr); next != nullptr;) {
    Orphan* orphan = std::exchange(next, next->next);
    if (try_to_release(*orphan)) {
      delete orphan;
    } else {
      push(orphan);
    }
  }
}

}  // namespace hitch::device
