// What the driver lent, and work may still use after its owner has gone.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "context/context.hpp"

namespace hitch::device {

enum class Backing : std::uint8_t {
  device,    // cuMemAlloc's
  pool,      // a pool's
  host,      // pinned or managed
  borrowed,  // the caller's
  other,     // code, or nothing at all
};

class Block : public ContextObject {
 public:
  using ContextObject::ContextObject;

  Result<> release() override;
  void discard(std::unique_ptr<Object> self) override;
  [[nodiscard]] bool discard_may_wait() const override;

  // For work on it that cuhitch queues in another context. Needs a hold on the block's own.
  virtual void add_visitor(const Context& other);

  Backing backing = Backing::other;
  // The allocation, which may have been made for a larger buffer.
  CUdeviceptr start = 0;
  std::uint64_t capacity = 0;
  CUmemoryPool pool = nullptr;
  // Has cuhitch queued work on it, and may there be work on it that cuhitch cannot see?
  std::atomic<bool> was_queued{false};
  std::atomic<bool> is_exposed{false};
  // Those other contexts. Added to under the ledger's lock, and read once no lease is left.
  std::vector<Context> visitors;
};

// For CUHITCH_LOG=memory. `what` reads on from "a block of 8 bytes".
void log_block(const Block& block, const char* what);

// The memory that some blocks keep from the device. Small blocks share the driver's pages, and one
// of them is enough to keep a whole page.
class Footprint {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }

  // What the block keeps by itself.
  static std::uint64_t of(const Block& block) {
    if (page_size(block) == 0) return block.capacity;
    if (shares_page(block)) return page_size(block);
    return (block.capacity + small_page - 1) / small_page * small_page;
  }

  // What the block would add.
  [[nodiscard]] std::uint64_t cost(const Block& block) const {
    return shares_page(block) && blocks_.contains(page_of(block)) ? 0 : of(block);
  }

  void add(const Block& block) {
    if (!shares_page(block) || blocks_[page_of(block)]++ == 0) size_ += of(block);
  }

  void remove(const Block& block) {
    if (shares_page(block) && --blocks_[page_of(block)] != 0) return;
    if (shares_page(block)) blocks_.erase(page_of(block));
    size_ -= of(block);
  }

 private:
  static constexpr std::uint64_t small_page = std::uint64_t{2} << 20U;

  static std::uint64_t page_size(const Block& block) {
    if (block.backing == Backing::pool) return 16 * small_page;
    return block.backing <= Backing::host ? small_page : 0;
  }
  static bool shares_page(const Block& block) { return block.capacity < page_size(block); }
  // The page's last byte, which tells pages of the two sizes apart by one.
  static std::uint64_t page_of(const Block& block) {
    return (block.start | (page_size(block) - 1)) - (block.backing == Backing::pool ? 1 : 0);
  }

  std::unordered_map<std::uint64_t, std::uint32_t> blocks_;
  std::uint64_t size_ = 0;
};

}  // namespace hitch::device
