#include "source/source_text.hpp"

#include <gtest/gtest.h>

#include "compiler/request.hpp"
#include "source/source_forms.hpp"
#include "support/mutate.hpp"
#include "support/process.hpp"

namespace hitch::source {
namespace {

using namespace std::string_literals;
using support::contains;

std::string decoded(std::string_view bytes) {
  const auto text = decode_source(bytes, "k.cu");
  return text ? *text : "refused: " + text.failure().message();
}

TEST(SourceText, EveryFormDecodesToThePlainOne) {
  for (const auto& [form, bytes] : forms::of("// a\n#define B \\\n 1\n")) {
    EXPECT_EQ(decoded(bytes), "// a\n#define B \\\n 1\n") << form;
  }
}

TEST(SourceText, Utf16BecomesUtf8OfEveryLength) {
  EXPECT_EQ(decoded("\xff\xfe\x41\0\xe9\0\xac\x20\x3d\xd8\x00\xde"s),
            "A\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80");
}

TEST(SourceText, Latin1KeepsItsBytes) {
  EXPECT_EQ(decoded("\"\xe9\""), "\"\xe9\"");
}

TEST(SourceText, RefusesWhatNvrtcWouldCutShortAndSaysWhy) {
  EXPECT_PRED2(contains, decoded("int a;\r\nint\0 b;"s), "k.cu has a NUL byte on line 2");
  EXPECT_PRED2(contains, decoded("int a;\0"s), "must not count a terminator");
  EXPECT_PRED2(contains, decoded("i\0n\0t\0"s), "UTF-16 without a byte order mark");
  EXPECT_PRED2(contains, decoded("\0i\0n\0t"s), "UTF-16 without a byte order mark");
  EXPECT_PRED2(contains, decoded("\xff\xfe\0\0i\0\0\0"s), "UTF-32");
  EXPECT_PRED2(contains, decoded("\xff\xfei\0n"s), "half a character at byte 4");
  EXPECT_PRED2(contains, decoded("\xff\xfe\x3d\xd8i\0"s), "half a character at byte 2");
}

TEST(SourceText, SurvivesFuzzing) {
  std::vector<std::string> samples;
  for (const auto& [form, bytes] : forms::of("// a\nint b;\n")) samples.push_back(bytes);
  support::for_each_mutation(samples, 3000, [](std::string_view bytes) {
    const auto text = decode_source(bytes, "k.cu");
    if (text) {
      EXPECT_EQ(text->find_first_of("\r\0"s), std::string::npos);
    } else {
      EXPECT_TRUE(needs_decoding(bytes));
    }
  });
}

std::string refusal(std::uint64_t size, cuhitch_compile_settings settings, cuhitch_status status) {
  settings.struct_size = sizeof settings;
  const auto request = compiler::read_request(";", size, &settings);
  if (request) return "accepted";
  EXPECT_EQ(request.failure().status(), status);
  return request.failure().message();
}

// The sizes lie, so reading before refusing would crash.
TEST(Request, RefusesWhatIsPastALimitWithoutReadingIt) {
  EXPECT_PRED2(contains, refusal(max_text_size + 1, {}, CUHITCH_ERROR_TOO_LARGE), "256 MiB");
  const char* word = "a.h";
  const void* text = ";";
  cuhitch_compile_settings settings{};
  settings.header_names = &word;
  settings.header_sources = &text;
  settings.header_count = 1;
  for (const std::uint64_t size : {max_text_size, ~std::uint64_t{0}}) {
    settings.header_sizes = &size;
    EXPECT_PRED2(contains, refusal(1, settings, CUHITCH_ERROR_TOO_LARGE), "256 MiB");
  }
  settings = {};
  settings.options = &word;
  settings.option_count = 65537;
  EXPECT_PRED2(contains, refusal(1, settings, CUHITCH_ERROR_TOO_LARGE), "the limit is 65536");
}

TEST(Request, RefusesNestingThatWouldOverflowNvrtcsStack) {
  const auto read = [](const std::string& text) {
    return compiler::read_request(text.data(), text.size(), nullptr);
  };
  const std::string deepest = std::string(10000, '(') + std::string(10000, ')');
  EXPECT_TRUE(read(deepest + deepest + "// " + std::string(10001, '{')));
  const auto deeper = read("{" + deepest);
  ASSERT_FALSE(deeper);
  EXPECT_PRED2(contains, deeper.failure().message(), "program.cu nests brackets deeper");
}

TEST(Request, NamesTheSettingThatIsWrong) {
  const auto invalid = [](const cuhitch_compile_settings& settings) {
    return refusal(1, settings, CUHITCH_ERROR_INVALID_ARGUMENT);
  };
  const std::array<const char*, 4> words{"a", "a", nullptr, "k<\nint>"};
  cuhitch_compile_settings settings{};
  settings.include_dir_count = 3;
  EXPECT_PRED2(contains, invalid(settings), "include_dirs");
  settings.include_dirs = words.data();
  EXPECT_PRED2(contains, invalid(settings), "include_dirs[2] is null");

  settings = {};
  settings.names = &words[3];
  settings.name_count = 1;
  EXPECT_PRED2(contains, invalid(settings), "must be on one line");

  const std::array<const void*, 2> texts{"", ""};
  const std::array<std::uint64_t, 2> sizes{};
  settings = {};
  settings.header_names = words.data();
  settings.header_count = 2;
  EXPECT_PRED2(contains, invalid(settings), "header_sources");
  settings.header_sources = texts.data();
  settings.header_sizes = sizes.data();
  EXPECT_PRED2(contains, invalid(settings), "two headers are named a");

  settings = {};
  settings.flags = 2;
  EXPECT_PRED2(contains, invalid(settings), "flags");
}

}  // namespace
}  // namespace hitch::source
