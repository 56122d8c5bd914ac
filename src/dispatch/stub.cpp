#include "dispatch/stub.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include "dispatch/binding.hpp"
#include "dispatch/tables.hpp"

namespace hitch::dispatch {
namespace {

// The stub of each slot that has been filled.
constinit std::atomic<Address> stubs[slot_count]{};

void restart_slot(std::size_t index) {
  if (const Address stub = stubs[index].load()) std::atomic_ref(slots[index]).store(stub);
}

}  // namespace

Address fill_slot(Slot slot) noexcept {
  const Address address = try_bind(slot);
  if (address == nullptr || is_tracing()) return address;
  const std::size_t index = index_of(slot);
  const std::atomic_ref place(slots[index]);
  // Whoever saves first has read the slot before anyone filled it.
  Address unsaved = nullptr;
  stubs[index].compare_exchange_strong(unsaved, place.load());
  place.store(address);
  // Another thread may have turned the log on meanwhile.
  if (is_tracing()) restart_slot(index);
  return address;
}

void restart_slots() noexcept {
  for (std::size_t index = 0; index < slot_count; ++index) restart_slot(index);
}

int absent_code(Slot slot) noexcept {
  const Component component = export_of(slot).component;
  if (component == Component::nvrtc) return NVRTC_ERROR_INTERNAL_ERROR;
  // The runtime has the same two numbers.
  return loader::loaded(component) != nullptr ? CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND
                                              : CUDA_ERROR_SHARED_OBJECT_INIT_FAILED;
}

}  // namespace hitch::dispatch
