// The pure parts that decide what a kernel takes, and what an argument becomes.
#include "image/signature.hpp"

#include <gtest/gtest.h>

#include <cfloat>
#include <limits>

#include "image/elf.hpp"
#include "image/mangling.hpp"
#include "image/note.hpp"
#include "image/ptx.hpp"
#include "kernel/conversion.hpp"
#include "kernel/samples.hpp"
#include "kernel/shortcut.hpp"
#include "support/mutate.hpp"

namespace hitch {
namespace {

const Parameter int8{CUHITCH_PARAMETER_SIGNED, 1};
const Parameter int32{CUHITCH_PARAMETER_SIGNED, 4};
const Parameter int64{CUHITCH_PARAMETER_SIGNED, 8};
const Parameter uint16{CUHITCH_PARAMETER_UNSIGNED, 2};
const Parameter uint64{CUHITCH_PARAMETER_UNSIGNED, 8};
const Parameter integer32{CUHITCH_PARAMETER_INTEGER, 4};
const Parameter integer64{CUHITCH_PARAMETER_INTEGER, 8};
const Parameter boolean{CUHITCH_PARAMETER_BOOL, 1};
const Parameter half{CUHITCH_PARAMETER_FLOAT, 2};
const Parameter bfloat{CUHITCH_PARAMETER_BFLOAT16, 2};
const Parameter single{CUHITCH_PARAMETER_FLOAT, 4};
const Parameter wide{CUHITCH_PARAMETER_FLOAT, 8};
const Parameter pointer{CUHITCH_PARAMETER_POINTER, 8};
const Parameter struct8{CUHITCH_PARAMETER_STRUCT, 8};

Parameter sized(std::uint32_t size) {
  return {CUHITCH_PARAMETER_UNKNOWN, size};
}

std::string text_of(const std::optional<Signature>& signature) {
  return signature ? describe(*signature) : "nothing";
}

const std::string ptx_head = ".version 8.0\n.target sm_80\n.address_size 64\n";

std::optional<Signature> ptx_signature(const std::string& parameters) {
  Contents contents;
  EXPECT_TRUE(read_ptx(ptx_head + ".visible .entry k" + parameters + "{ ret; }", contents));
  return contents.source_kernels.at(0).signature;
}

TEST(PtxSignature, GivesKindSizeAndOffset) {
  EXPECT_EQ(ptx_signature("(.param .u8 a, .param .f64 b, .param .align 4 .b8 c[12], .param .s16 d,"
                          ".param .u64 .ptr .global .align 256 e, .param .b32 f)"),
            (Signature{{CUHITCH_PARAMETER_INTEGER, 1, 0},
                       {CUHITCH_PARAMETER_FLOAT, 8, 8},
                       {CUHITCH_PARAMETER_STRUCT, 12, 16},
                       {CUHITCH_PARAMETER_SIGNED, 2, 28},
                       {CUHITCH_PARAMETER_POINTER, 8, 32},
                       {CUHITCH_PARAMETER_UNKNOWN, 4, 40}}));
}

TEST(PtxSignature, TakesAnySpacingAndComments) {
  EXPECT_EQ(text_of(ptx_signature("(.param.f32 a/* , */,\r\n.param.u32 // )\n b [ 0x3 ])")),
            "(float32, 12-byte struct)");
  EXPECT_EQ(text_of(ptx_signature("()")), "()");
  EXPECT_EQ(text_of(ptx_signature("(.param .f64 a) .pragma \"nounroll\";")), "(float64)");
  EXPECT_EQ(text_of(ptx_signature(" .maxntid 32")), "()");
}

TEST(PtxSignature, GivesNothingForWhatItDoesNotUnderstand) {
  for (const char* parameters :
       {"(.param .texref t)", "(.param .v2 .f32 v)", "(.param .b8 a[])", "(.param .b8 a[2][2])",
        "(.param .b8 a[4294967295])", "(.param .align 0 .b8 a[4])", "(.param a)"}) {
    EXPECT_EQ(text_of(ptx_signature(parameters)), "nothing") << parameters;
  }
}

TEST(PtxSignature, EndsAtItsOwnParenthesis) {
  Contents contents;
  ASSERT_TRUE(
      read_ptx(ptx_head + ".entry k(.param .u64 .ptr a .align) .align {} .entry j(.param .u8 b) {}",
               contents));
  EXPECT_EQ(text_of(contents.source_kernels.at(0).signature), "(pointer)");
  EXPECT_EQ(text_of(ptx_signature("(.param .b8 a[)")), "nothing");
}

TEST(PtxSignature, SurvivesFuzzingAndNeverOverlaps) {
  const std::vector<std::string> seeds{
      ptx_head + ".entry k(.param .u8 a, .param .align 16 .b8 b[0x30], .param .f64 c) { ret; }",
      ptx_head + ".entry k(.param .u64 .ptr .align 8 a /**/, .param .b32 b[9]) .maxntid 8 {{}}"};
  int understood = 0;
  support::for_each_mutation(seeds, 10000, [&](std::string_view text) {
    Contents contents;
    static_cast<void>(read_ptx(text, contents));
    for (const KernelEntry& kernel : contents.source_kernels) {
      std::uint64_t end = 0;
      for (const Parameter& parameter : kernel.signature.value_or(Signature())) {
        ASSERT_TRUE(parameter.size != 0 && parameter.offset >= end) << text;
        end = std::uint64_t{parameter.offset} + parameter.size;
        ++understood;
      }
      ASSERT_LE(end, max_parameter_bytes) << text;
    }
  });
  EXPECT_GT(understood, 0);
}

TEST(Ptx, ListsWhatIsDefinedAndNothingElse) {
  Contents contents;
  ASSERT_TRUE(read_ptx(ptx_head + R"(
    // .entry commented() {
    .file 1 "a{.entry//b.cu"
    .extern .entry elsewhere(.param .u32 a);
    .extern .global .u32 theirs;
    .extern .shared .align 16 .b8 dynamic[];
    .visible .global .attribute(.managed) .align 4 .u32 ours = 3;
    .const .align 4 .b8 table[2] = {1, 2};
    .func (.param .b32 result) f(.param .b32 x) { ld.global.u32 %r1, [ours]; { ret; } }
    .weak .entry k() { ld.const.u32 %r1, [table]; }
    .section .debug_info { .b8 1 })",
                       contents));
  ASSERT_EQ(contents.source_kernels.size(), 1U);
  EXPECT_EQ(contents.source_kernels[0].symbol, "k");
  EXPECT_EQ(contents.globals, (std::vector<std::string>{"ours", "table"}));
}

std::string outlined_text(const std::string& numbers) {
  DeviceCode code;
  code.outlines = {{"k", numbers}};
  Contents contents;
  add_noted(code, contents);
  return text_of(contents.source_kernels.at(0).signature);
}

TEST(Note, OutlinesOnlyWhatPtxCouldHaveTold) {
  EXPECT_EQ(outlined_text("1 1 0 3 2 2 5 4 4 7 8 8 8 12 16 0 4 28"),
            "(int8, 16-bit integer, float32, pointer, 12-byte struct, "
            "4-byte value of unknown type)");
  for (const char* numbers : {"99 4 0", "4294967295 4 0", "9 16 0", "5 4096 0", "1 3 0", "7 4 0",
                              "8 0 0", "3 8 0 3 4 4", "8 8 65536"}) {
    EXPECT_EQ(outlined_text(numbers), "nothing") << numbers;
  }
}

TEST(Note, ThatNamesNoArchitectureIsRefused) {
  const auto arch_in = [](const char* lines) {
    const auto code =
        read_note(concat(ptx_head, "\n// cuhitch note 1\n", lines, "// end 0x0\n"), false);
    return code ? code->value().arch : code.failure().message();
  };
  EXPECT_EQ(arch_in("// arch sm_90a\r\n"), "sm_90a");
  for (const char* lines : {"", "// arch\n", "// arch sm_\xff\n", "// arch sm_80,sm_90\n"}) {
    EXPECT_EQ(arch_in(lines), "its note names no architecture") << lines;
  }
}

// Each symbol is a kernel with the one name, and so with the same records.
std::string cubin_of_twins(std::size_t count, const std::string& name, const std::string& records) {
  using samples::bytes_of, std::uint16_t, std::uint32_t, std::uint64_t;
  const std::string names = ".nv.info." + name + '\0';
  std::string symbols_table;
  for (std::size_t index = 0; index < count; ++index) {
    symbols_table += bytes_of(9U, uint16_t{0x1012}, uint16_t{1}, uint64_t{0}, uint64_t{0});
  }
  std::string sections;
  std::string body;
  for (const auto& [type, bytes] :
       {std::pair{3U, names}, {2U, symbols_table}, {0x70000000U, records}}) {
    sections += bytes_of(0U, type, uint64_t{0}, uint64_t{0}, uint64_t{64 + body.size()},
                         uint64_t{bytes.size()}, uint64_t{0}, uint64_t{0}, uint64_t{0});
    body += bytes;
  }
  return std::string("\177ELF\2\1").append(10, '\0') +
         bytes_of(uint16_t{2}, uint16_t{190}, 1U, uint64_t{0}, uint64_t{0},
                  uint64_t{64 + body.size()}, uint64_t{0}, uint16_t{0}, uint16_t{64}, uint16_t{3},
                  uint16_t{0}) +
         body + sections;
}

TEST(Cubin, WhoseSymbolsShareMoreThanItHoldsIsRefused) {
  const std::string long_name(2000, 'k');
  const std::string long_records(2000, '\0');
  Contents contents;
  ASSERT_TRUE(read_cubin(cubin_of_twins(2, long_name, long_records), contents));
  EXPECT_EQ(contents.binary_kernels.at(1).signature, Signature());
  for (const std::string& cubin :
       {cubin_of_twins(200, long_name, ""), cubin_of_twins(200, "k", long_records)}) {
    const Result<> read = read_cubin(cubin, contents);
    ASSERT_FALSE(read);
    EXPECT_EQ(read.failure().message(), "its names or its sections run into each other");
  }
}

TEST(Note, IsNoPartOfItsCubin) {
  DeviceCode code;
  code.arch = "sm_80";
  code.cubin = cubin_of_twins(1, "k", "");
  EXPECT_TRUE(read_note(noted_cubin(code), true));
  code.cubin.pop_back();
  const auto read = read_note(noted_cubin(code), true);
  ASSERT_FALSE(read);
  EXPECT_TRUE(read.failure().message().starts_with("it ends after")) << read.failure().message();
}

// With a class or an enum as "?".
std::string mangled_text(std::string_view symbol) {
  const std::optional<Signature> signature = mangled_parameters(symbol);
  if (!signature) return "nothing";
  std::string text;
  for (const Parameter& each : *signature) {
    text += (text.empty() ? "" : " ") + (each.size == 0 ? "?" : describe(each));
  }
  return text;
}

const std::vector<std::pair<std::string, std::string>> symbols{
    {"_Z1kv", ""},
    {"_ZL1kfPKfPfj", "float32 pointer pointer uint32"},
    {"_Z3cpp6__halfPS_PKS_S_1PPS3_S3_", "float16 pointer pointer float16 ? pointer ?"},
    {"_Z1kN2ns6__halfE13__nv_bfloat16S0_S1_", "? bfloat16 ? bfloat16"},
    {"_Z1kN7cutlass6half_tENS_10bfloat16_tEN3c104HalfE", "float16 bfloat16 float16"},
    {"_Z1k4HalfN2ns4halfENS0_6half_tE", "? ? ?"},
    {"_ZN2ns1uIfLi3EEEvT_PKS1_NS_1VIS1_XT0_EEENS_1QES6_S1_", "float32 pointer ? ? ? float32"},
    {"_ZN2ns1uI6__halfLin2EEEvT_PKS2_NS_1VIS2_XT0_EEENS_1QES7_S2_",
     "float16 pointer ? ? ? float16"},
    {"_ZN2ns2pkIJif1PEEEvDpT_", "int32 float32 ?"},
    {"_Z2pkIJtdEEvbDpPKT_", "bool pointer pointer"},
    {"_Z2pkIJEEvDpT_", ""},
    {"_Z1kIjEvNT_4typeES0_", "? uint32"},
    {"_Z1kPFviEPA3_iRdS0_", "pointer pointer pointer pointer"},
    {"_Z1kSt4pairIifE6__halfS1_", "? float16 float16"},
    {"_Z1kB5cxx11a", "int8"},
    {"saxpy", "nothing"},
    {"_Z1k", "nothing"},
    {"_Z1kS_", "nothing"},
    {"_Z1kT_", "nothing"},
    {"_Z9k", "nothing"},
    {"_Z1kIJiiEEvDp3BoxIT_E", "nothing"},
    {"_Z1kIiEvDTplfp_fp_E", "nothing"},
    {"_Z1kIZ4mainEUliE_EvT_", "nothing"},
};

TEST(Mangling, GivesParametersOrNothing) {
  for (const auto& [symbol, expected] : symbols)
    EXPECT_EQ(mangled_text(symbol), expected) << symbol;
}

TEST(Mangling, GivesTheParametersOfAFunctionType) {
  EXPECT_EQ(text_of(mangled_type_parameters("_Z5probeIFv6__halfPS0_S0_yEEvv")),
            "(float16, pointer, float16, uint64)");
  EXPECT_EQ(text_of(mangled_type_parameters("_Z5probeIDoFvvEEvv")), "()");
  EXPECT_EQ(text_of(mangled_type_parameters("_Z5probeIiEvv")), "nothing");
}

TEST(Mangling, GivesThePlainName) {
  EXPECT_EQ(unmangled_name("_ZN2ns1uIfLi3EEEvT_"), "ns::u");
  EXPECT_EQ(unmangled_name("_Z5scalePfi"), "scale");
  EXPECT_EQ(unmangled_name("scale"), "");
}

TEST(Mangling, GivesUpOnDeepNesting) {
  EXPECT_EQ(mangled_text("_Z1k" + std::string(8000, 'P') + "i"), "nothing");
  EXPECT_EQ(mangled_text("_Z1kI" + std::string(8000, 'J')), "nothing");
}

TEST(Mangling, GivesUpWhereALongPackIsCopiedAgainAndAgain) {
  const auto with_copies = [](int count) {
    std::string symbol = "_Z1kIJ" + std::string(1000, 'i') + "EEv1AI";
    for (int copy = 0; copy < count; ++copy) symbol += "T_";
    return mangled_text(symbol + "Ef");
  };
  EXPECT_EQ(with_copies(10), "? float32");
  EXPECT_EQ(with_copies(100), "nothing");
}

TEST(Mangling, SurvivesFuzzing) {
  std::vector<std::string> seeds;
  for (const auto& [symbol, expected] : symbols) seeds.push_back(symbol);
  int understood = 0;
  support::for_each_mutation(seeds, 20000, [&](std::string_view symbol) {
    understood += mangled_parameters(symbol) ? 1 : 0;
    mangled_type_parameters(symbol);
    unmangled_name(symbol);
  });
  EXPECT_GT(understood, 0);
}

TEST(Combining, TakesLayoutFromTheDriverAndKindsFromTheSource) {
  const Signature driver{{0, 4, 0}, {0, 8, 16}, {0, 2, 24}, {0, 4, 28}};
  const Signature ptx{integer32, integer64, {CUHITCH_PARAMETER_STRUCT, 2}, integer32};
  const Signature mangled{int32, pointer, half, sized(0)};
  const Signature combined = *combine({driver, {}, ptx, mangled});
  EXPECT_EQ(describe(combined), "(int32, pointer, float16, 32-bit integer)");
  EXPECT_EQ(combined[1].offset, 16U);
}

TEST(Combining, FallsBackOnThePtxWhenTheNameDisagrees) {
  const Signature ptx{integer32, single};
  for (const Signature& mangled :
       {Signature{int32}, {int32, int32}, {int64, single}, {single, single}}) {
    EXPECT_EQ(combine({{}, {}, ptx, mangled}), ptx) << describe(mangled);
  }
}

TEST(Combining, NeverTrustsANameAlone) {
  EXPECT_EQ(combine({{}, {}, {}, Signature{int32}}), std::nullopt);
  EXPECT_EQ(text_of(combine({{}, Signature{sized(4)}, {}, Signature{single}})), "(float32)");
}

cuhitch_argument tagged(std::int32_t kind, std::uint64_t bits, std::uint64_t size = 0) {
  return {sizeof(cuhitch_argument), kind, {.as_unsigned = bits}, size};
}
cuhitch_argument integer(std::int64_t value) {
  return tagged(CUHITCH_ARGUMENT_SIGNED, static_cast<std::uint64_t>(value));
}
cuhitch_argument natural(std::uint64_t value) {
  return tagged(CUHITCH_ARGUMENT_UNSIGNED, value);
}
cuhitch_argument real(double value) {
  return tagged(CUHITCH_ARGUMENT_FLOAT, std::bit_cast<std::uint64_t>(value));
}

const cuhitch_argument truth = tagged(CUHITCH_ARGUMENT_BOOL, 5);
const cuhitch_argument address = tagged(CUHITCH_ARGUMENT_POINTER, 0x7f00aa000000);
const cuhitch_argument buffer = tagged(CUHITCH_ARGUMENT_BUFFER, 1);
constexpr double infinity = std::numeric_limits<double>::infinity();

TEST(Conversion, GivesTheParametersBits) {
  const std::vector<std::tuple<Parameter, cuhitch_argument, std::uint64_t>> cases{
      {int8, integer(-128), 0x80},
      {int8, natural(127), 0x7f},
      {int32, truth, 1},
      {int64, integer(INT64_MIN), 0x8000000000000000},
      {uint16, integer(65535), 0xffff},
      {uint64, natural(UINT64_MAX), UINT64_MAX},
      {integer32, integer(-1), 0xffffffff},
      {integer32, natural(0xffffffff), 0xffffffff},
      {integer64, address, 0x7f00aa000000},
      {boolean, truth, 1},
      {boolean, integer(0), 0},
      {single, real(0.1), 0x3dcccccd},
      {single, real(FLT_MAX), 0x7f7fffff},
      {single, real(-infinity), 0xff800000},
      {single, integer(0), 0},
      {single, integer(-16777216), 0xcb800000},
      {single, integer(INT64_MIN), 0xdf000000},
      {wide, real(0.1), 0x3fb999999999999a},
      {wide, natural((1ULL << 53U) - 1), 0x433fffffffffffff},
      {half, real(65519.9), 0x7bff},
      {half, real(-0.0), 0x8000},
      {half, real(1e-30), 0},
      {half, real(infinity), 0x7c00},
      {half, real(std::nan("")), 0x7fff},
      {half, integer(2047), 0x67ff},
      {bfloat, real(3.14159), 0x4049},
      {bfloat, integer(255), 0x437f},
      {pointer, address, 0x7f00aa000000},
      {pointer, integer(0), 0},
      {pointer, natural(0x7f00aa000000), 0x7f00aa000000},
      {sized(4), real(2), 0x40000000},
      {sized(8), real(2), 0x4000000000000000},
      {sized(2), integer(-2), 0xfffe},
  };
  for (const auto& [parameter, argument, bits] : cases) {
    const Conversion converted = convert(parameter, argument);
    SCOPED_TRACE(concat(describe(parameter), " ", TextPart::hex(bits)));
    EXPECT_EQ(converted.verdict, Verdict::converted);
    EXPECT_EQ(converted.bits & (UINT64_MAX >> (64 - (8 * parameter.size))), bits);
  }
}

TEST(Conversion, RefusesAndSaysWhy) {
  constexpr cuhitch_status type = CUHITCH_ERROR_WRONG_TYPE;
  constexpr cuhitch_status range = CUHITCH_ERROR_OUT_OF_RANGE;
  const std::vector<std::tuple<Parameter, cuhitch_argument, cuhitch_status, std::string>> cases{
      {int32, real(2), type, "the float 2, which the parameter (int32) does not take"},
      {integer64, real(2), type, "pass an integer"},
      {int64, address, type, "is a pointer"},
      {uint64, buffer, type, "is a buffer"},
      {integer32, buffer, type, "is a buffer"},
      {single, truth, type, "pass a float"},
      {wide, address, type, "pass a float"},
      {pointer, real(0), type, "pass a buffer or an address"},
      {pointer, truth, type, "is a bool"},
      {pointer, tagged(CUHITCH_ARGUMENT_BYTES, 8, 8), type, "is 8 bytes"},
      {struct8, integer(1), type, "pass the value as 8 bytes"},
      {struct8, buffer, type, "pass the value as 8 bytes"},
      {struct8, tagged(CUHITCH_ARGUMENT_BYTES, 8, 12), type, "is 12 bytes"},
      {sized(2), real(1), type, "pass the value as 2 bytes"},
      {sized(12), integer(1), type, "pass the value as 12 bytes"},
      {sized(4), address, type, "4-byte value of unknown type"},
      {int8, integer(128), range, "-128 to 127"},
      {int8, integer(-129), range, "-128 to 127"},
      {int64, natural(1ULL << 63U), range, "9223372036854775807"},
      {uint16, integer(-1), range, "0 to 65535"},
      {uint64, integer(-1), range, "the integer -1"},
      {integer32, integer(1LL << 32), range, "-2147483648 to 4294967295"},
      {sized(1), integer(256), range, "-128 to 255"},
      {boolean, integer(2), range, "0 to 1"},
      {pointer, integer(-8), range, "no address"},
      {pointer, integer(1024), range, "no address"},
      {single, real(1e39), range, "too large"},
      {sized(4), real(-1e39), range, "too large"},
      {half, real(65520), range, "too large"},
      {half, integer(65536), range, "too large"},
      {bfloat, real(3.4e38), range, "too large"},
      {single, integer(16777217), range, "exactly"},
      {wide, natural(UINT64_MAX), range, "exactly"},
      {half, integer(-2049), range, "exactly"},
      {bfloat, integer(257), range, "exactly"},
      {struct8, tagged(CUHITCH_ARGUMENT_BYTES, 0, 8), CUHITCH_ERROR_INVALID_ARGUMENT, "null"},
      {int32, tagged(0, 0), CUHITCH_ERROR_INVALID_ARGUMENT, "the kind 0"},
      {int32, tagged(9, 0), CUHITCH_ERROR_INVALID_ARGUMENT, "the kind 9"},
  };
  for (const auto& [parameter, argument, status, text] : cases) {
    const Verdict verdict = convert(parameter, argument).verdict;
    EXPECT_GE(verdict, Verdict::unknown_kind) << text;
    const Failure failure = explain_refusal(verdict, parameter, argument, "argument 1 of k");
    EXPECT_EQ(failure.status(), status) << failure.message();
    EXPECT_NE(failure.message().find(text), std::string::npos) << failure.message();
  }
}

TEST(Shortcut, NeverDiffersFromTheFullConversion) {
  std::vector<std::uint64_t> values{std::bit_cast<std::uint64_t>(0.1),
                                    std::bit_cast<std::uint64_t>(1e39),
                                    std::bit_cast<std::uint64_t>(-infinity)};
  for (unsigned bit = 0; bit < 64; ++bit) {
    for (const std::uint64_t near : {0ULL, 1ULL, 2ULL}) {
      values.push_back((1ULL << bit) + near - 1);
      values.push_back(near - 1 - (1ULL << bit));
    }
  }
  for (const Parameter& parameter :
       {int8, int32, int64, uint16, uint64, integer32, integer64, boolean, half, bfloat, single,
        wide, pointer, struct8, sized(1), sized(2), sized(4), sized(8), sized(12)}) {
    const Shortcut shortcut(parameter);
    EXPECT_EQ(shortcut.takes_buffer(), convert(parameter, buffer).verdict == Verdict::buffer);
    for (std::int32_t kind = -1; kind <= 8; ++kind) {
      for (const std::uint64_t value : values) {
        std::uint64_t bits = 0;
        if (!shortcut.convert(tagged(kind, value), bits)) continue;
        const Conversion full = convert(parameter, tagged(kind, value));
        ASSERT_TRUE(full.verdict == Verdict::converted && full.bits == bits)
            << describe(parameter) << ", kind " << kind << ", " << value;
      }
    }
  }
}

TEST(Shortcut, CoversTheUsualArguments) {
  for (const auto& [parameter, argument] : {std::pair{int32, integer(-5)},
                                            {int64, integer(-5)},
                                            {uint64, natural(9)},
                                            {boolean, tagged(CUHITCH_ARGUMENT_BOOL, 1)},
                                            {single, real(2)},
                                            {wide, real(2)}}) {
    std::uint64_t bits = 0;
    EXPECT_TRUE(Shortcut(parameter).convert(argument, bits)) << describe(parameter);
  }
}

double value_of(unsigned bits, unsigned fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const auto exponent = static_cast<int>(bits >> fraction_bits);
  const unsigned one = 1U << fraction_bits;
  return std::ldexp((bits % one) + (exponent != 0 ? one : 0),
                    std::max(exponent, 1) - bias - static_cast<int>(fraction_bits));
}

TEST(Conversion, RoundsToTheNearest16BitFloatAndTiesToEven) {
  for (const unsigned fraction : {10U, 7U}) {
    const unsigned largest = ((0x7fffU >> fraction) << fraction) - 1;
    for (unsigned bits = 0; bits < largest; ++bits) {
      const double middle = (value_of(bits, fraction) + value_of(bits + 1, fraction)) / 2;
      ASSERT_EQ(round_to_16_bits(-value_of(bits, fraction), fraction), bits | 0x8000U);
      ASSERT_EQ(round_to_16_bits(std::nextafter(middle, 0), fraction), bits);
      ASSERT_EQ(round_to_16_bits(middle, fraction), bits + (bits % 2));
      ASSERT_EQ(round_to_16_bits(std::nextafter(middle, infinity), fraction), bits + 1);
    }
  }
}

}  // namespace
}  // namespace hitch
