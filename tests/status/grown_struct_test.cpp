// A caller with cuhitch_launch_config as 1.0.0 has it, and a library in which it has grown twice.
#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "status/arguments.hpp"

namespace hitch {
namespace {

struct First {
  std::uint32_t struct_size;
  std::array<std::uint32_t, 7> shape;
  std::uint64_t stream;
};

struct Grown {
  std::uint32_t struct_size;
  std::array<std::uint32_t, 7> shape;
  std::uint64_t stream;
  std::uint64_t second;
  std::uint64_t third;
};

constexpr std::uint64_t not_the_callers = 0xa5a5a5a5a5a5a5a5;

Grown with_size(std::uint32_t size) {
  return {size, {1, 2, 3, 4, 5, 6, 7}, 8, not_the_callers, not_the_callers};
}

}  // namespace

template <>
inline constexpr std::index_sequence<40, 48> earlier_sizes<Grown>{};

namespace {

TEST(GrownStruct, ReadsAsZeroWhatTheCallerLacks) {
  for (const std::uint32_t size : {40U, 48U, 52U, 56U}) {
    const Grown given = with_size(size);
    const Result<Grown> read = read_struct(&given, "given");
    ASSERT_TRUE(read) << size;
    EXPECT_EQ(read->shape, given.shape);
    EXPECT_EQ(read->stream, 8U);
    EXPECT_EQ(read->second, size > 40 ? not_the_callers : 0);
    EXPECT_EQ(read->third, size > 48 ? not_the_callers >> (8 * (56 - size)) : 0);
  }
}

TEST(GrownStruct, IsWrittenOnlyUpToTheCallersSize) {
  Grown given = with_size(sizeof(First));
  ASSERT_TRUE(write_struct(&given, Grown{0, {}, 9, 10, 11}, "given"));
  EXPECT_EQ(given.struct_size, sizeof(First));
  EXPECT_EQ(given.stream, 9U);
  EXPECT_EQ(given.second, not_the_callers);
  EXPECT_EQ(given.third, not_the_callers);
}

TEST(GrownStruct, IsRefusedBelowItsFirstSize) {
  Grown given = with_size(sizeof(First) - 1);
  EXPECT_FALSE(read_struct(&given, "given"));
  EXPECT_FALSE(write_struct(&given, Grown{}, "given"));
  EXPECT_EQ(given.stream, 8U);
}

TEST(GrownStruct, KeepsItsEarlierSizesOnTheFastPath) {
  for (std::uint32_t size = 0; size < 100; ++size) {
    EXPECT_EQ(is_known_size<Grown>(size), size == 40 || size == 48 || size == 56) << size;
  }
  const Grown present = with_size(sizeof(Grown));
  Grown room{};
  EXPECT_EQ(&widened(&present, room), &present);
}

// On the heap, where a sanitizer sees a byte read beyond the last item.
TEST(GrownStruct, IsFoundInAnArrayByTheCallersStride) {
  const std::vector<First> items{{40, {}, 0}, {40, {}, 1}, {40, {}, 2}};
  for (std::size_t index = 0; index < items.size(); ++index) {
    Grown room = with_size(0);
    const Grown& item = widened(item_of(reinterpret_cast<const Grown*>(items.data()), index), room);
    EXPECT_EQ(item.stream, index);
    EXPECT_EQ(item.second, 0U);
  }
}

}  // namespace
}  // namespace hitch
