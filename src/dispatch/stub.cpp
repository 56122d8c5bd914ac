#include "dispatch/stub.hpp"

#include <cuda_runtime_api.h>

#include "dispatch/binding.hpp"
#include "dispatch/tables.hpp"

namespace hitch::dispatch {
namespace {

// The stub of each slot that has been filled.
constinit std::atomic<Address> stubs[quick_slot_count]{};
constinit std::atomic<Address> other_slots[slot_count - quick_slot_count]{};

void restart_slot(std::size_t index) {
  if (const Address stub = stubs[index].load()) std::atomic_ref(slots[index]).store(stub);
}

}  // namespace

Address fill_slot(Slot slot) noexcept {
  if (index_of(slot) >= quick_slot_count) {
    std::atomic<Address>& bound = other_slots[index_of(slot) - quick_slot_count];
    if (bound == nullptr) bound = try_bind(slot);
    return bound;
  }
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
  for (std::size_t index = 0; index < quick_slot_count; ++index) restart_slot(index);
}

int absent_code(Slot slot) noexcept {
  const LibraryRow& row = row_of(export_of(slot).component);
  if (loader::loaded(row.component) != nullptr) return row.absent_function_code;
  // Programs take the runtime's code as "no GPU", which would hide a bad pin on a machine with one.
  if (row.component == Component::runtime && loader::loaded(Component::driver) != nullptr)
    return cudaErrorSharedObjectInitFailed;
  return row.absent_library_code;
}

}  // namespace hitch::dispatch
