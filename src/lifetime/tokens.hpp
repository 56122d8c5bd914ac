// Tokens: numbers that stand for something of a caller's, which it must keep until it gets them
// back.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

namespace hitch::device {

struct TokenValue {
  std::uint64_t keeper;
  std::uint64_t value;
  // The device memory that the caller keeps for it, if that is known.
  std::uint64_t address;
  std::uint64_t size;
};

struct FinishToken {
  void operator()(TokenValue* token) const noexcept;
};

// Destroying one makes it ready to be collected.
using Token = std::unique_ptr<TokenValue, FinishToken>;

Token make_token(std::uint64_t keeper, std::uint64_t value, std::uint64_t address = 0,
                 std::uint64_t size = 0);

// Gives the number that it has written.
std::size_t take_finished_tokens(std::uint64_t keeper, std::span<std::uint64_t> values);

// Says whether the keeper has one.
bool wait_for_finished_token(std::uint64_t keeper, std::chrono::milliseconds limit);

}  // namespace hitch::device
