// How a dropped block moves between the states of lifetime.hpp. All of these need the ledger locked
// and its context current, and none waits for queued work.
#pragma once

#include "lifetime/ledger.hpp"

namespace hitch::device {

// In the state idle, and again in the state aside.
inline constexpr std::size_t most_blocks = 1024;

// Frees the memory behind the marks up to this number. False if the driver cannot.
bool queue_free(Ledger& ledger, const Block& block, std::uint64_t number, const char* reason);

// For a block that only marked work can be using.
void keep_or_free(Ledger& ledger, std::unique_ptr<Block> block);
void put_aside(Ledger& ledger, std::unique_ptr<Block> block, const char* reason);

// Null if no idle block fits.
std::unique_ptr<Block> take_idle(Garbage& garbage, std::uint64_t size, CUmemoryPool pool);

// Asks how far the streams have got.
void advance_garbage(Ledger& ledger);

// The driver gives freed memory back only when the host has waited for the free. That takes time,
// and empties pools, so it is done only for more than `least` bytes.
void see_frees(Ledger& ledger, std::uint64_t least);

void free_idle(Ledger& ledger, bool is_for_pools_alone);
void free_idle_to_bound(Ledger& ledger);

}  // namespace hitch::device
