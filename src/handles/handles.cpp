#include "handles/handles.hpp"

#include <array>
#include <exception>
#include <new>

#include "platform/threads.hpp"

namespace hitch::handles {

// One to a cache line, so that threads using different handles do not slow each other.
struct alignas(64) Slot {
  // The tag of the slot's present or last handle, the live bit, and the number of leases.
  std::atomic<std::uint64_t> state{0};
  Object* object = nullptr;
  std::uint32_t index = 0;
  // The next free slot's index plus one, or 0.
  std::atomic<std::uint32_t> next_free{0};
};

namespace {

// From the top, a handle is: 11 zero bits (so that a double holds it exactly), the kind in 4, the
// generation in 23 and the index in 26. The kind and the generation are its tag; a slot's state has
// the tag in the same place.
constexpr unsigned index_bits = 26;
constexpr unsigned kind_shift = 49;
constexpr std::uint64_t index_mask = (std::uint64_t{1} << index_bits) - 1;
constexpr std::uint64_t generation_mask = ((std::uint64_t{1} << kind_shift) - 1) & ~index_mask;
constexpr std::uint64_t one_generation = index_mask + 1;
constexpr std::uint64_t live = std::uint64_t{1} << 63U;
// The index's bits count the leases. There cannot be more long ones than there are slots.
constexpr std::uint64_t lease_mask = index_mask;

constexpr std::uint32_t chunk_size = 1024;
constexpr std::uint32_t slot_limit = (index_mask + 1) / 2;
using Chunk = std::array<Slot, chunk_size>;

// Zero pages until they are used, and never freed, so a stale handle always finds its slot.
constinit std::array<std::atomic<Chunk*>, (index_mask + 1) / chunk_size> chunks{};
constinit std::atomic<std::uint64_t> slots_made{0};
// The first free slot's index plus one, under a counter that keeps a slow pop from succeeding.
constinit std::atomic<std::uint64_t> free_list{0};

Slot* find_slot(std::uint64_t index) {
  Chunk* chunk = chunks[index / chunk_size].load(std::memory_order_acquire);
  return chunk != nullptr ? &(*chunk)[index % chunk_size] : nullptr;
}

std::uint64_t next_head(std::uint64_t head, std::uint32_t first) {
  return (((head >> 32U) + 1) << 32U) | first;
}

Slot* pop_free_slot() {
  std::uint64_t head = free_list.load();
  while (const auto first = static_cast<std::uint32_t>(head)) {
    Slot& slot = (*chunks[(first - 1) / chunk_size].load())[(first - 1) % chunk_size];
    if (free_list.compare_exchange_weak(head, next_head(head, slot.next_free))) return &slot;
  }
  return nullptr;
}

void push_free_slot(Slot& slot) {
  std::uint64_t head = free_list.load();
  do {
    slot.next_free = static_cast<std::uint32_t>(head);
  } while (!free_list.compare_exchange_weak(head, next_head(head, slot.index + 1)));
}

Slot* make_slot() {
  const std::uint64_t index = slots_made.fetch_add(1);
  if (index >= slot_limit) return nullptr;
  if (find_slot(index) == nullptr) {
    auto* fresh = new (std::nothrow) Chunk;
    Chunk* absent = nullptr;
    if (!chunks[index / chunk_size].compare_exchange_strong(absent, fresh)) delete fresh;
  }
  Slot* slot = find_slot(index);
  if (slot != nullptr) slot->index = static_cast<std::uint32_t>(index);
  return slot;
}

// For the one thread that saw the slot become dead and unleased.
std::unique_ptr<Object> vacate(Slot& slot) {
  std::unique_ptr<Object> object(std::exchange(slot.object, nullptr));
  // A slot that has run out of generations is not used again, so no handle ever comes back.
  if ((slot.state.load() & generation_mask) != generation_mask) push_free_slot(slot);
  return object;
}

Result<> retire(Slot& slot) {
  return vacate(slot)->release();
}

[[gnu::noinline]] void discard(Slot& slot) noexcept {
  try {
    std::unique_ptr<Object> object = vacate(slot);
    Object& garbage = *object;
    garbage.discard(std::move(object));
  } catch (const std::exception&) {
    // There is nobody to tell. What the driver lent goes with its context.
    return;
  }
}

bool was_last_lease(Slot& slot) {
  return (slot.state.fetch_sub(1, std::memory_order_acq_rel) & (live | lease_mask)) == 1;
}

// Applies `change` to the state if the handle is live and of this kind, and gives the new state.
template <class Change>
Slot* change_if_live(std::uint64_t handle, HandleKind kind, std::uint64_t& state, Change change) {
  if (handle >> kind_shift != static_cast<std::uint64_t>(kind)) return nullptr;
  Slot* slot = find_slot(handle & index_mask);
  if (slot == nullptr) return nullptr;
  const std::uint64_t expected = (handle & ~index_mask) | live;
  state = slot->state.load(std::memory_order_relaxed);
  do {
    if ((state & ~lease_mask) != expected) return nullptr;
  } while (!slot->state.compare_exchange_weak(state, change(state), std::memory_order_acq_rel));
  state = change(state);
  return slot;
}

const char* kind_name(std::uint64_t kind) {
  constexpr std::array names{"buffer", "event", "graph",   "kernel", "linker",
                             "module", "pool",  "program", "report", "stream"};
  return kind >= 1 && kind <= names.size() ? names[kind - 1] : nullptr;
}

bool was_ever_issued(std::uint64_t handle) {
  const Slot* slot = find_slot(handle & index_mask);
  const std::uint64_t generation = handle & generation_mask;
  return slot != nullptr && kind_name(handle >> kind_shift) != nullptr && generation != 0 &&
         generation <= (slot->state.load() & generation_mask);
}

}  // namespace

[[gnu::hot, gnu::flatten]] Slot* acquire(std::uint64_t handle, HandleKind kind,
                                         Object*& object) noexcept {
  std::uint64_t state = 0;
  Slot* slot = change_if_live(handle, kind, state, [](std::uint64_t old) { return old + 1; });
  if (slot != nullptr) object = slot->object;
  return slot;
}

HandleKind kind_of(std::uint64_t handle) {
  return static_cast<HandleKind>(handle >> kind_shift);
}

void add_lease(Slot* slot) noexcept {
  slot->state.fetch_add(1, std::memory_order_relaxed);
}

[[gnu::hot]] void end_lease(Slot* slot) noexcept {
  if (was_last_lease(*slot)) [[unlikely]] {
    discard(*slot);
  }
}

Result<> end_lease_and_release(Slot* slot) {
  return was_last_lease(*slot) ? retire(*slot) : Result<>();
}

Failure explain_invalid(std::uint64_t handle, HandleKind kind) {
  const char* wanted = kind_name(static_cast<std::uint64_t>(kind));
  if (!was_ever_issued(handle)) {
    return fail(CUHITCH_ERROR_INVALID_HANDLE, TextPart::hex(handle),
                " is not a handle that cuhitch gave out; expected one of kind ", wanted);
  }
  if (handle >> kind_shift != static_cast<std::uint64_t>(kind)) {
    return fail(CUHITCH_ERROR_INVALID_HANDLE, "the handle is of kind ",
                kind_name(handle >> kind_shift), "; expected one of kind ", wanted);
  }
  return fail(CUHITCH_ERROR_INVALID_HANDLE, "the ", wanted, " was already destroyed");
}

Result<std::uint64_t> insert(HandleKind kind, std::unique_ptr<Object> object) {
  Slot* slot = pop_free_slot();
  if (slot == nullptr) slot = make_slot();
  if (slot == nullptr) {
    static_cast<void>(object->release());
    return fail(CUHITCH_ERROR_OUT_OF_HOST_MEMORY, "there is no room for another handle (at most ",
                slot_limit, " can be live); destroy those that are no longer needed");
  }
  const std::uint64_t generation = (slot->state.load() & generation_mask) + one_generation;
  const std::uint64_t tag = (static_cast<std::uint64_t>(kind) << kind_shift) | generation;
  const std::uint64_t handle = tag | slot->index;
  slot->object = object.release();
  slot->state.store(tag | live, std::memory_order_release);
  return handle;
}

Result<> erase(std::uint64_t handle, HandleKind kind) {
  if (handle == 0) return {};
  std::uint64_t state = 0;
  Slot* slot = change_if_live(handle, kind, state, [](std::uint64_t old) { return old & ~live; });
  if (slot == nullptr) return explain_invalid(handle, kind);
  return (state & lease_mask) == 0 ? retire(*slot) : Result<>();
}

Result<> drop(std::uint64_t handle) {
  if (handle == 0) return {};
  std::uint64_t state = 0;
  Slot* slot =
      change_if_live(handle, kind_of(handle), state, [](std::uint64_t old) { return old & ~live; });
  if (slot == nullptr) return fail(CUHITCH_ERROR_INVALID_HANDLE, "the handle is not a live one");
  if ((state & lease_mask) == 0) discard(*slot);
  return {};
}

bool drop_may_wait(std::uint64_t handle) {
  Object* object = nullptr;
  Slot* slot = acquire(handle, kind_of(handle), object);
  if (slot == nullptr) return false;
  const bool may_wait = object->discard_may_wait();
  end_lease(slot);
  return may_wait;
}

Result<> erase_and_wait(std::uint64_t handle, HandleKind kind, bool (*may_wait)(const Object&)) {
  std::uint64_t state = 0;
  // With a lease of its own, so that no other thread is the last.
  Slot* slot =
      change_if_live(handle, kind, state, [](std::uint64_t old) { return (old & ~live) + 1; });
  if (slot == nullptr) return explain_invalid(handle, kind);
  while ((slot->state.load() & lease_mask) != 1 && may_wait(*slot->object)) {
    platform::pause();
  }
  return (slot->state.fetch_sub(1) & lease_mask) == 1 ? retire(*slot) : Result<>();
}

}  // namespace hitch::handles
