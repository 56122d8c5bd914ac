#include "lifetime/tokens.hpp"

#include <condition_variable>
#include <utility>

#include "context/driver.hpp"
#include "context/lock_order.hpp"
#include "platform/immortal.hpp"

namespace hitch::device {
namespace {

// A token is its own link, so that finishing it cannot fail.
struct LinkedToken : TokenValue {
  LinkedToken* next = nullptr;
};

struct FinishedTokens {
  OrderedMutex mutex{LockRank::tokens};
  std::condition_variable_any grown;
  LinkedToken* first = nullptr;
};

}  // namespace

void FinishToken::operator()(TokenValue* token) const noexcept {
  // In a forked child the lock may be held for ever.
  if (driver_state != DriverState::ready) return;
  auto& finished = platform::immortal<FinishedTokens>();
  const std::scoped_lock lock(finished.mutex);
  auto* linked = static_cast<LinkedToken*>(token);
  linked->next = std::exchange(finished.first, linked);
  finished.grown.notify_all();
}

Token make_token(std::uint64_t keeper, std::uint64_t value, std::uint64_t address,
                 std::uint64_t size) {
  platform::immortal<FinishedTokens>();
  return Token(new LinkedToken{{keeper, value, address, size}});
}

std::size_t take_finished_tokens(std::uint64_t keeper, std::span<std::uint64_t> values) {
  auto& finished = platform::immortal<FinishedTokens>();
  const std::scoped_lock lock(finished.mutex);
  std::size_t count = 0;
  for (LinkedToken** link = &finished.first; *link != nullptr && count < values.size();) {
    if ((*link)->keeper != keeper) {
      link = &(*link)->next;
      continue;
    }
    const std::unique_ptr<LinkedToken> token(std::exchange(*link, (*link)->next));
    values[count++] = token->value;
  }
  return count;
}

bool wait_for_finished_token(std::uint64_t keeper, std::chrono::milliseconds limit) {
  auto& finished = platform::immortal<FinishedTokens>();
  std::unique_lock lock(finished.mutex);
  return finished.grown.wait_for(lock, limit, [&] {
    const LinkedToken* token = finished.first;
    while (token != nullptr && token->keeper != keeper) token = token->next;
    return token != nullptr;
  });
}

}  // namespace hitch::device
