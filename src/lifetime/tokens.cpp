#include "lifetime/tokens.hpp"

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
}

Token make_token(std::uint64_t keeper, std::uint64_t value) {
  platform::immortal<FinishedTokens>();
  return Token(new LinkedToken{{keeper, value}});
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

}  // namespace hitch::device
