#include "handles/handles.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>
#include <thread>
#include <vector>

namespace hitch {
namespace {

template <HandleKind Kind>
struct Counted : Object {
  static constexpr HandleKind kind = Kind;

  Result<> release() override {
    released = true;
    ++*releases;
    return {};
  }

  std::atomic<int>* releases = nullptr;
  bool released = false;
};

using Stream = Counted<HandleKind::stream>;
using Event = Counted<HandleKind::event>;

class Handles : public testing::Test {
 protected:
  std::uint64_t make_stream() {
    auto stream = std::make_unique<Stream>();
    stream->releases = &releases;
    std::uint64_t handle = 0;
    EXPECT_TRUE(publish(std::move(stream), &handle));
    return handle;
  }

  std::atomic<int> releases{0};
};

TEST_F(Handles, SayWhetherTheyAreMadeUpDestroyedOrOfAnotherKind) {
  const std::uint64_t handle = make_stream();
  EXPECT_EQ(lease<Event>(handle).failure().message(),
            "the handle is of kind stream; expected one of kind event");
  EXPECT_FALSE(destroy<Event>(handle));
  EXPECT_EQ(lease<Stream>(0xdead).failure().message(),
            "0xdead is not a handle that cuhitch gave out; expected one of kind stream");
  EXPECT_TRUE(destroy<Stream>(handle));
  EXPECT_EQ(destroy<Stream>(handle).failure().message(), "the stream was already destroyed");
  EXPECT_TRUE(destroy<Stream>(0));
  EXPECT_EQ(releases, 1);
}

TEST_F(Handles, WithAnyBitChangedAreRefused) {
  const std::uint64_t handle = make_stream();
  for (unsigned bit = 0; bit < 64; ++bit) {
    EXPECT_FALSE(lease<Stream>(handle ^ (std::uint64_t{1} << bit))) << bit;
  }
  EXPECT_TRUE(destroy<Stream>(handle));
}

// As in Lua and JavaScript. A stream has the highest kind.
TEST_F(Handles, SurviveBeingHeldInADouble) {
  for (int round = 0; round < 100; ++round) {
    const std::uint64_t handle = make_stream();
    EXPECT_LT(handle, std::uint64_t{1} << 53U);
    EXPECT_TRUE(destroy<Stream>(static_cast<std::uint64_t>(static_cast<double>(handle))));
  }
}

TEST_F(Handles, NeverComeBack) {
  std::set<std::uint64_t> seen;
  for (int round = 0; round < 3000; ++round) {
    const std::uint64_t handle = make_stream();
    ASSERT_TRUE(seen.insert(handle).second);
    if (round % 2 == 0) continue;
    ASSERT_TRUE(destroy<Stream>(handle));
  }
  int live = 0;
  for (const std::uint64_t handle : seen) live += destroy<Stream>(handle) ? 1 : 0;
  EXPECT_EQ(live, 1500);
}

TEST_F(Handles, AreReleasedWhenTheLastLeaseEnds) {
  const std::uint64_t handle = make_stream();
  {
    const auto held = lease<Stream>(handle);
    EXPECT_TRUE(destroy<Stream>(handle));
    EXPECT_FALSE(lease<Stream>(handle));
    EXPECT_EQ(releases, 0);
  }
  EXPECT_EQ(releases, 1);
}

TEST_F(Handles, CanBeDestroyedWithAWaitForTheirLastUse) {
  static Lease<Stream> in_use;
  const std::uint64_t handle = make_stream();
  in_use = Lease<Stream>(handle);
  const auto end_the_use = [](const Object& /*stream*/) {
    in_use = {};
    return true;
  };
  EXPECT_TRUE(handles::erase_and_wait(handle, Stream::kind, end_the_use));
  EXPECT_EQ(releases, 1);
  EXPECT_FALSE(handles::erase_and_wait(handle, Stream::kind, end_the_use));
}

TEST_F(Handles, AreLeftToTheirLastUseIfTheWaitIsGivenUp) {
  const std::uint64_t handle = make_stream();
  Lease<Stream> in_use(handle);
  EXPECT_TRUE(handles::erase_and_wait(handle, Stream::kind, [](const Object&) { return false; }));
  EXPECT_EQ(releases, 0);
  in_use = {};
  EXPECT_EQ(releases, 1);
}

TEST_F(Handles, AreReleasedOnceAndNeverInUseUnderManyThreads) {
  constexpr int thread_count = 16;
  constexpr int rounds = 3000;
  std::array<std::atomic<std::uint64_t>, 4> shared{};
  const auto churn = [&](int seed) {
    std::minstd_rand random(seed);
    for (int round = 0; round < rounds; ++round) {
      const Lease<Stream> held(shared[random() % shared.size()]);
      EXPECT_TRUE(destroy<Stream>(shared[random() % shared.size()].exchange(make_stream())));
      EXPECT_FALSE(held && held->released);
    }
  };
  std::vector<std::thread> threads;
  for (int seed = 1; seed <= thread_count; ++seed) threads.emplace_back(churn, seed);
  for (auto& thread : threads) thread.join();
  for (const auto& handle : shared) EXPECT_TRUE(destroy<Stream>(handle));
  EXPECT_EQ(releases, thread_count * rounds);
}

}  // namespace
}  // namespace hitch
