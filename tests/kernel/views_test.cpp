// What only C and C++ can say of an array for a span or an mdspan. The build gives it CUDA 13.0.
#include "fakes/controls.hpp"
#include "kernel/driver_test.hpp"

namespace {

using cuhitch::Array;
using cuhitch::Buffer;
using cuhitch::Module;

class FakeViews : public samples::DriverTest {
 protected:
  using Words = std::vector<std::uint64_t>;

  void SetUp() override {
    DriverTest::SetUp();
    static const cuhitch::Program program = samples::compile(R"(
      #include <cuda/std/mdspan>
      using namespace cuda::std;
      struct Large { char bytes[2048]; };
      __global__ void matrix(mdspan<float, dextents<size_t, 2>, layout_stride>) {}
      __global__ void far(span<float>, Large, span<short>) {})");
    module = Module::load(program);
    memory = Buffer::create(64);
    address = reinterpret_cast<std::uintptr_t>(memory.info().device_address);
  }

  template <class... Arguments>
  Words received(const char* name, const Arguments&... arguments) {
    module.kernel(name).launch({}, arguments...);
    Words words(512);
    words.resize(FAKE(fake_launch_parameters)(words.data(), 4096) / 8);
    return words;
  }

  template <class Argument>
  std::string refusal(const Argument& argument) {
    try {
      received("matrix", argument);
    } catch (const cuhitch::Error& error) {
      return error.what();
    }
    return {};
  }

  Module module;
  Buffer memory;
  std::uint64_t address = 0;
};

TEST_F(FakeViews, ABufferTakesAnyShapeThatItHolds) {
  constexpr std::int32_t type = CUHITCH_ELEMENT_FLOAT32;
  EXPECT_EQ(received("matrix", Array(memory, type, {2, 8})), (Words{address, 2, 8, 8, 1}));
  EXPECT_EQ(received("matrix", Array(memory, type, {2, 3}, {13, 1})),
            (Words{address, 2, 3, 13, 1}));
  EXPECT_PRED2(support::contains, refusal(Array(memory, type, {2, 9})), "do not fit its 64 bytes");
  EXPECT_PRED2(support::contains, refusal(Array(memory, type, {2, 3}, {14, 1})), "do not fit");
  EXPECT_PRED2(support::contains, refusal(Array(memory, type, {INT64_MAX, 4})), "do not fit");
  EXPECT_PRED2(support::contains, refusal(Array(memory, type, {3, 3}, {INT64_MAX, INT64_MAX})),
               "do not fit");
}

TEST_F(FakeViews, AShapeThatMakesNoSenseIsRefused) {
  const Array sound(memory, CUHITCH_ELEMENT_FLOAT32, {2, 2});
  cuhitch_array array = sound.flat();
  array.shape = nullptr;
  EXPECT_PRED2(support::contains, refusal(array), "needs a shape");
  EXPECT_PRED2(support::contains, refusal(Array(memory, CUHITCH_ELEMENT_FLOAT32, {2, -1})),
               "none negative");
  array = sound.flat();
  array.flags = CUHITCH_ARRAY_STRIDED;
  EXPECT_PRED2(support::contains, refusal(array), "has no strides");
}

TEST_F(FakeViews, MayLieBehindMoreBytesThanTheStackHasRoomFor) {
  const Words words = received("far", memory, std::array<char, 2048>{}, memory);
  ASSERT_EQ(words.size(), 260);
  EXPECT_EQ((Words{words[0], words[1], words[258], words[259]}), (Words{address, 16, address, 32}));
}

}  // namespace
