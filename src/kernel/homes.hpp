// The streams on which a launch's arguments are otherwise used, and the launch's order with them.
//
//   With no stream named, it runs on a home stream, a framework's before the default one. It comes
//   after the work on every other home, and each of those waits for it.
//   On a named stream, it comes after the work on the frameworks' homes, and nothing waits for it.
//
// So a launch whose arguments have one home, and that runs there, needs no event. One that is being
// captured is ordered within its capture alone. One with no framework's array and no stream named
// joins the capture of a framework's current stream.
#pragma once

#include <span>
#include <vector>

#include "stream/stream.hpp"

namespace hitch {

class Homes {
 public:
  struct Home {
    // Null for the default stream.
    CUstream stream = nullptr;
    std::int32_t device = 0;
    bool is_frameworks = false;
  };

  explicit Homes(const device::Context& context) : context_(context) {}

  // That of the kernel's device, as the home of a buffer.
  void add_default() { has_default_ = true; }
  // Memory that may be anyone's also has the streams that add_frameworks is given.
  void add_address() { has_default_ = has_address_ = true; }

  void add(Home home) {
    if (home.stream == CU_STREAM_LEGACY) home.stream = nullptr;
    if (!std::exchange(has_first_, true)) [[likely]] {
      first_ = home;
    } else if (!is_same(first_, home) || !first_.is_frameworks) [[unlikely]] {
      add_other(home);
    }
  }

  // After the arguments: all these streams for an address, or else those that the launch joins.
  [[gnu::noinline]] void add_frameworks(std::span<void* const> current_streams, bool is_named);

  // The stream for a launch that names none.
  [[nodiscard]] CUstream choose() const {
    if (!others_.empty()) [[unlikely]]
      return choose_among_several();
    return first_.device == context_.device ? first_.stream : nullptr;
  }

  [[nodiscard]] bool need_no_order(CUstream stream, bool is_named) const {
    return (!has_default_ || is_named || stream == nullptr) &&
           (!has_first_ || (others_.empty() && is_same(first_, {stream, context_.device})));
  }

  // Before the launch, and after one that named no stream.
  [[gnu::noinline]] Result<> put_before(const device::Queue& queue, const device::StreamUse& named,
                                        bool is_named) const;
  [[gnu::noinline]] void put_after(const device::Queue& queue) const;

 private:
  static bool is_same(const Home& one, const Home& other) {
    return one.stream == other.stream && one.device == other.device;
  }

  [[gnu::noinline]] void add_other(const Home& home);
  [[nodiscard, gnu::noinline]] CUstream choose_among_several() const;
  // All but the queue's own stream.
  [[nodiscard]] std::vector<Home> besides(const device::Queue& queue, bool is_named) const;

  const device::Context& context_;
  bool has_default_ = false;
  bool has_address_ = false;
  bool has_first_ = false;
  Home first_;
  std::vector<Home> others_;
};

}  // namespace hitch
