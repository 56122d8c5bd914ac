// Tokens: numbers that stand for something of a caller's, which it must keep until it gets them
// back.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace hitch::device {

struct TokenValue {
  std::uint64_t keeper;
  std::uint64_t value;
};

struct FinishToken {
  void operator()(TokenValue* token) const noexcept;
};

// Destroying one makes it ready to be collected.
using Token = std::unique_ptr<TokenValue, FinishToken>;

Token make_token(std::uint64_t keeper, std::uint64_t value);

// Gives the number that it has written.
std::size_t take_finished_tokens(std::uint64_t keeper, std::span<std::uint64_t> values);

}  // namespace hitch::device
