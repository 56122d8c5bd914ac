// The checks of images, on what real NVRTC and the host's compiler and archiver make.
#include "image/image.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "image/containers.hpp"
#include "image/elf.hpp"
#include "image/fatbinary.hpp"
#include "image/ptx.hpp"
#include "image/signature.hpp"
#include "kernel/samples.hpp"
#include "support/mutate.hpp"
#include "support/process.hpp"
#include "support/temporary_folder.hpp"

namespace hitch {
namespace {

using samples::bytes_of;

struct Sample {
  std::int32_t kind;
  std::string bytes;
};

const cuhitch::Program& saxpy() {
  static const cuhitch::Program program = samples::compile(samples::saxpy, "sm_90");
  return program;
}

std::string host_library() {
  return support::read_whole_file(support::required_variable("CUHITCH_TEST_BUILT") +
                                  "/host_library.a");
}

// The library's first member that is not a table.
std::string host_object() {
  const std::string library = host_library();
  std::size_t at = 8;
  const auto size = [&] { return std::stoul(library.substr(at + 48, 10)); };
  while (!is_object(std::string_view(library).substr(at + 60))) at += 60 + size() + (size() % 2);
  return library.substr(at + 60, size());
}

// One section, one symbol and their names, as a Windows compiler lays them out.
std::string coff_object() {
  using std::uint16_t, std::uint32_t, std::uint64_t;
  return bytes_of(uint16_t{0x8664}, uint16_t{1}, 0U, 68U, 1U, 0U) +
         bytes_of(uint64_t{'x'}, uint64_t{0}, 8U, 60U, uint64_t{0}, uint64_t{0}) +
         std::string(8 + 18, 'x') + bytes_of(uint32_t{8}, 0U);
}

// The variables of the relocatable cubin are larger than its file.
std::vector<Sample> binary_samples() {
  const std::string relocatable = R"(
    __device__ float large[100000];
    extern "C" __global__ void k(int i) { __shared__ float s[9000]; s[i] = 1; large[i] = s[1]; })";
  return {{CUHITCH_IMAGE_CUBIN, samples::without_note(saxpy().cubin())},
          {CUHITCH_IMAGE_FATBINARY, saxpy().fatbinary()},
          {CUHITCH_IMAGE_CUBIN,
           samples::without_note(samples::compile(relocatable, "sm_75", {"-rdc=true"}).cubin())},
          {CUHITCH_IMAGE_FATBINARY, samples::fatbinary_of(saxpy().cubin(), 90)},
          {CUHITCH_IMAGE_FATBINARY, samples::fatbinary_of(saxpy().ptx(), 90)},
          {CUHITCH_IMAGE_OBJECT, host_object()},
          {CUHITCH_IMAGE_OBJECT, coff_object()},
          {CUHITCH_IMAGE_LIBRARY, host_library()}};
}

Result<Image> read(std::string_view bytes, std::int32_t kind = CUHITCH_IMAGE_AUTO) {
  return read_image(kind, std::string(bytes), "the sample");
}

std::string refusal(std::string_view bytes, std::int32_t kind = CUHITCH_IMAGE_AUTO) {
  const Result<Image> image = read(bytes, kind);
  if (image) return "accepted";
  EXPECT_EQ(image.failure().status(), CUHITCH_ERROR_INVALID_IMAGE);
  return image.failure().message();
}

TEST(Image, IsToldFromItsContentAndRefusedAtEveryTruncation) {
  for (const auto& [kind, bytes] : binary_samples()) {
    const Result<Image> whole = read(bytes);
    ASSERT_TRUE(whole) << whole.failure().message();
    EXPECT_EQ(whole->kind, kind);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_FALSE(read(std::string_view(bytes).substr(0, size)))
          << describe_image_kind(kind) << " cut to " << size << " of " << bytes.size();
    }
  }
}

TEST(Image, ThatCuhitchMadeIsRefusedWhicheverByteChanges) {
  const std::string fatbinary = saxpy().fatbinary();
  const std::string cubin = saxpy().cubin();
  const std::size_t note = samples::without_note(cubin).size();
  const auto changed = [](std::string bytes, std::size_t at) { return bytes[at] ^= 4, bytes; };
  for (std::size_t at = 0; at < fatbinary.size(); ++at)
    ASSERT_FALSE(read(changed(fatbinary, at))) << at;
  // Without the words that open its note, a cubin is a whole one from elsewhere.
  for (std::size_t at = 0; at < cubin.size(); at += at + 1 == note ? 18 : 1) {
    ASSERT_FALSE(read(changed(cubin, at), CUHITCH_IMAGE_CUBIN)) << at;
    ASSERT_FALSE(read(cubin.substr(0, at))) << at;
  }
}

// Between two declarations a cut leaves valid PTX, which then lacks the kernel.
TEST(Image, OfPtxNeverYieldsPartOfAKernel) {
  const std::string ptx = saxpy().ptx();
  const std::size_t start = ptx.find(".entry") + 6;
  for (std::size_t size = 0; size <= ptx.rfind('}'); ++size) {
    const Result<Image> image = read(std::string_view(ptx).substr(0, size));
    ASSERT_TRUE(!image || (size < start && image->contents.source_kernels.empty())) << size;
  }
  EXPECT_PRED2(support::contains, refusal(ptx.substr(0, ptx.rfind('}'))),
               "cut short or damaged: it ends within the declaration of saxpy");
}

TEST(Image, OfPtxIsTheSameWithOrWithoutTerminatorsAndAByteOrderMark) {
  const std::string& ptx = samples::store_ptx;
  for (const std::string& form : {ptx, ptx + std::string(3, '\0'), "\xef\xbb\xbf" + ptx}) {
    EXPECT_EQ(read(form, CUHITCH_IMAGE_PTX)->bytes, ptx);
  }
  EXPECT_PRED2(support::contains, refusal(ptx + '\0' + ptx), "has a NUL at offset");
}

TEST(Image, OfAnotherKindIsRefusedByName) {
  EXPECT_EQ(refusal(samples::store_ptx, CUHITCH_IMAGE_CUBIN), "the sample is PTX, not a cubin");
  EXPECT_EQ(refusal(""), "the sample is empty");
  EXPECT_PRED2(support::contains, refusal(samples::saxpy), "must be compiled first");
  EXPECT_EQ(read(samples::store_ptx, 6).failure().status(), CUHITCH_ERROR_INVALID_ARGUMENT);
}

TEST(Image, WithASectionOutsideItIsRefused) {
  std::string cubin = saxpy().cubin();
  std::uint64_t table = 0;
  std::memcpy(&table, &cubin[40], sizeof table);
  cubin.replace(table + 64 + 32, 8, bytes_of(~std::uint64_t{0}));
  EXPECT_PRED2(support::contains, refusal(cubin), "a section takes 18446744073709551615 bytes");
}

// As a copy into a file of the full size leaves it, when it is interrupted.
TEST(Image, ThatEndsInZerosIsRefused) {
  const std::string cubin = saxpy().cubin();
  const std::string padded = cubin.substr(0, 1000) + std::string(cubin.size() - 1000, '\0');
  EXPECT_PRED2(support::contains, refusal(padded), "cut short or damaged");
}

TEST(Image, TellsTheSameLayoutInCubinAndPtx) {
  const std::string source = R"(
    struct Odd { char text[13]; };
    struct Long { double values[400]; };
    __constant__ int table[4];
    __device__ __noinline__ int called(int i) { return table[i]; }
    extern "C" __global__ void k(bool, Odd, double, short, Long, float4, int* out) {
      *out = called(*out);
    })";
  for (const char* option : {"-lineinfo", "-G", "-rdc=true"}) {
    const cuhitch::Program program = samples::compile(source, "sm_80", {option});
    const Contents binary = read(program.cubin())->contents;
    const Contents text = read(program.ptx())->contents;
    ASSERT_EQ(binary.binary_kernels.size(), 1U) << option;
    ASSERT_EQ(text.source_kernels.size(), 1U) << option;
    Signature layout = text.source_kernels[0].signature.value();
    EXPECT_EQ(layout.back().offset, 3248U);
    for (Parameter& parameter : layout) parameter.kind = CUHITCH_PARAMETER_UNKNOWN;
    EXPECT_EQ(binary.binary_kernels[0].signature, layout);
    EXPECT_EQ(std::ranges::count(binary.globals, "table"), 1);
    EXPECT_EQ(std::ranges::count(text.globals, "table"), 1);
  }
}

// From sm_100 on, cubins and PTX have new forms; so do parameters of over 4 KiB, from CUDA 12.1.
TEST(Image, TellsTheLayoutForTheNewestTarget) {
  const bool is_new = saxpy().info().nvrtc_major >= 12;
  const std::uint32_t size = is_new ? 20000 : 4000;
  const cuhitch::Program program =
      samples::compile(concat("struct Long { char text[", size, "]; };",
                              "extern \"C\" __global__ void k(float, int*, Long, unsigned) {}"),
                       is_new ? "sm_120" : "sm_90");
  const auto from_cubin = read(program.cubin())->contents.binary_kernels.at(0).signature;
  const auto from_ptx = read(program.ptx())->contents.source_kernels.at(0).signature;
  ASSERT_TRUE(from_cubin);
  const Signature combined = combine({{}, from_cubin, from_ptx, {}}).value();
  EXPECT_EQ(combined.at(0), (Parameter{CUHITCH_PARAMETER_FLOAT, 4, 0}));
  EXPECT_EQ(combined.at(2), (Parameter{CUHITCH_PARAMETER_STRUCT, size, 16}));
  EXPECT_EQ(combined.at(3), (Parameter{CUHITCH_PARAMETER_INTEGER, 4, size + 16}));
}

TEST(Image, OfAFatbinaryTellsItsKernelsUnlessCompressed) {
  const Contents plain = read(samples::fatbinary_of(saxpy().cubin(), 90))->contents;
  EXPECT_EQ(plain.binary_kernels.at(0).symbol, "saxpy");
  EXPECT_FALSE(plain.is_partial);
  const Contents packed = read(samples::fatbinary_of(saxpy().cubin(), 90, true))->contents;
  EXPECT_TRUE(packed.binary_kernels.empty());
  EXPECT_TRUE(packed.is_partial);
}

// Each reader gets the block itself, so that the sanitizer sees a stray of one byte.
TEST(Image, ReadersSurviveFuzzing) {
  std::vector<std::string> seeds{saxpy().ptx(), samples::store_ptx};
  for (Sample& sample : binary_samples()) seeds.push_back(std::move(sample.bytes));
  int accepted = 0;
  int refused = 0;
  support::for_each_mutation(seeds, 4000, [&](std::string_view bytes) {
    Contents contents;
    Result<> result;
    if (is_cubin(bytes)) result = read_cubin(bytes, contents);
    if (is_ptx(bytes)) result = read_ptx(bytes, contents);
    if (is_fatbinary(bytes)) {
      const auto codes = read_fatbinary(bytes, contents);
      if (!codes) result = codes.failure();
    }
    if (is_object(bytes)) result = check_object(bytes);
    if (is_archive(bytes)) result = check_archive(bytes);
    ++(result ? accepted : refused);
  });
  EXPECT_GT(accepted, 0);
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace hitch
