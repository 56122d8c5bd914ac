#include <gtest/gtest.h>

#include "compiler/kernel_types.hpp"
#include "source/dependencies.hpp"
#include "source/in_memory.hpp"
#include "source/includes.hpp"
#include "source/lexer.hpp"
#include "source/macros.hpp"
#include "support/mutate.hpp"
#include "support/process.hpp"
#include "support/temporary_folder.hpp"

namespace hitch::source {
namespace {

using Words = std::vector<std::string>;

constexpr const char* awkward_source = R"cuda(#include "a.h"
  /* */ # /* */ include <b//c.h> // #include "no.h"
%:inc\
lude \
"d\
.h"
const char* s = "\"/*"; int n = 1'000; char c = '"';
auto r = R"x(" /* )" )x";
#if defined(__has_include) && __has_include(<e.h>)
it's prose
#include "f.h"
#endif
/*
#include "no.h"
*/
namespace n { extern "C" { __global__ void __launch_bounds__(32) inner(int) {} } }
extern "C" __global__ void outer(float* p) { if (p) { *p = 0; } }
extern "C" __device__ void function() {}
__global__ void mangled() {}
)cuda";

TEST(Includes, AreFoundInEverySpellingAndNotInCommentsOrStrings) {
  const IncludeScan scan = scan_includes(awkward_source);
  Words spelled;
  for (const Include& include : scan.includes) {
    spelled.push_back((include.is_quoted ? "\"" : "<") + include.name);
  }
  EXPECT_EQ(spelled, (Words{"\"a.h", "<b//c.h", "\"d.h", "<e.h", "\"f.h"}));
  EXPECT_EQ(scan.tested, (Words{"defined", "__has_include", "__has_include"}));
  const Include& joined = scan.includes.at(2);
  EXPECT_EQ(std::string(awkward_source + joined.begin, joined.end - joined.begin), "\"d\\\n.h\"");
}

TEST(Includes, AreNoLongerThanAPath) {
  const auto count = [](std::size_t size) {
    return scan_includes("#include <" + std::string(size, 'a') + ">").includes.size();
  };
  EXPECT_EQ(count(4095), 1U);
  EXPECT_EQ(count(4096), 0U);
}

TEST(Clock, IsSeenInCodeAndNotInCommentsOrStrings) {
  for (const char* text : {"auto t = __TIME__;", "#define WHEN __DATE__", "CAT(__TI, ME__)"}) {
    EXPECT_TRUE(uses_clock(text)) << text;
  }
  for (const char* text : {"// __TIME__", "auto s = \"__DATE__\";", "__TIMER", ""}) {
    EXPECT_FALSE(uses_clock(text)) << text;
  }
}

TEST(Watch, IsInDoubtUntilItHearsTheProbeAndOnceAFileChanges) {
  const support::TemporaryFolder folder;
  Watch watch;
  watch.note(folder.write("a.h", "1"));
  watch.note(folder / "absent/deep/b.h");
  EXPECT_PRED2(support::contains, watch.doubt(), "cannot be watched");
  watch.note(watch_probe);
  EXPECT_EQ(watch.doubt(), "");
  EXPECT_EQ(watch.paths().at(1), (Watched{folder / "absent", "missing"}));
  folder.write("a.h", "2");
  EXPECT_PRED2(support::contains, watch.doubt(), "has changed");
}

TEST(KernelGuess, FindsTheKernelsWithCLinkage) {
  Words names;
  for (const auto& kernel : compiler::guess_c_kernels(awkward_source)) names.push_back(kernel.name);
  EXPECT_EQ(names, (Words{"n::inner", "outer"}));
}

TEST(KernelGuess, LeavesOutANamespaceWhoseNameHasNoEnd) {
  const std::string kernel = "extern \"C\" __global__ void k() {}";
  const auto kernels = compiler::guess_c_kernels(
      concat("namespace ", std::string(5000, 'n'), "{", kernel, "}", kernel));
  ASSERT_EQ(kernels.size(), 1U);
  EXPECT_EQ(kernels[0].name, "k");
}

std::string expanded(std::string_view text) {
  Macros macros;
  macros.learn(text);
  return macros.expand(text);
}

TEST(Macros, PasteAndTakeArguments) {
  EXPECT_EQ(
      expanded("#define T int\n#define J(a, b) a##_##b\n#define K(n, ...) J(n, T)(__VA_ARGS__)\n"
               "K(add, T x, f(y, z))"),
      "add_T ( int x , f ( y , z ) ) ");
  EXPECT_EQ(expanded("#define A A B\n#define B A\n#define F (x)\nA F"), "A A ( x ) ");
}

TEST(Macros, StopWhereTheyGrowWithoutBound) {
  std::string text = "#define M0 x\n";
  for (int level = 1; level < 30; ++level) {
    text += concat("#define M", level, " M", level - 1, " M", level - 1, " M", level - 1, "\n");
  }
  EXPECT_LT(expanded(text + "M29").size(), std::size_t{4} << 20);
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int index = 0; index < count; ++index) all += text;
  return all;
}

TEST(Macros, StopWhereTheyWorkWithoutBoundAndMakeNothing) {
  const std::string macros = "#define DROP(x)\n#define MANY(x)" + repeated(" x", 2000) + "\n";
  const auto with_calls = [&](int count) {
    return expanded(macros + repeated("MANY() ", count) + "end");
  };
  const auto with_words = [&](int count) {
    return expanded(macros + "MANY(DROP(" + repeated("a ", count) + ")) end");
  };
  EXPECT_EQ(with_calls(10), "end ");
  EXPECT_EQ(with_calls(1000), "");
  EXPECT_EQ(with_words(10), "end ");
  EXPECT_EQ(with_words(1000), "");
}

TEST(Macros, WithMoreParametersThanCompilersMustTakeAreLeftAlone) {
  EXPECT_EQ(expanded("#define F(" + repeated("a,", 255) + "b) x\nF()"), "x ");
  EXPECT_EQ(expanded("#define F(" + repeated("a,", 256) + "b) x\nF()"), "F ( ) ");
}

// Reading that line again for each of its errors would take longer than the test may run.
TEST(KernelGuess, IsRevisedByEachLineOfTheLogOnce) {
  const std::string line = "__cuhitch(2" + repeated("): error", 1000000) + "\n";
  const std::vector<compiler::KernelName> kernels{{"k", "(int)"}};
  const auto revised = compiler::revise_question(kernels, line);
  ASSERT_EQ(revised.size(), 1U);
  EXPECT_TRUE(revised[0].is_spelled);
  EXPECT_TRUE(compiler::revise_question(kernels, line + "k.cu(1): error\n").empty());
}

TEST(Lexer, SurvivesFuzzing) {
  support::for_each_mutation({awkward_source}, 1500, [](std::string_view text) {
    Lexer lexer(text);
    int open_directives = 0;
    std::size_t count = 0;
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
      ASSERT_LE(++count, 2 * text.size());
      if (token.kind == Token::Kind::directive) ++open_directives;
      if (token.kind == Token::Kind::directive_end) --open_directives;
      if (token.text.empty()) continue;
      const std::size_t offset = lexer.offset_of(&token.text.front());
      ASSERT_TRUE(offset < text.size() && text[offset] == token.text[0]);
    }
    EXPECT_EQ(open_directives, 0);
    for (const auto& kernel : compiler::guess_c_kernels(expanded(text))) EXPECT_NE(kernel.name, "");
  });
}

TEST(Includes, SurviveFuzzing) {
  support::for_each_mutation({awkward_source}, 3000, [](std::string_view text) {
    std::size_t done = 0;
    for (const Include& include : scan_includes(text).includes) {
      ASSERT_TRUE(done <= include.begin && include.begin < include.end);
      ASSERT_LE(include.end, text.size());
      EXPECT_EQ(text[include.begin], include.is_quoted ? '"' : '<');
      EXPECT_EQ(text[include.end - 1], include.is_quoted ? '"' : '>');
      done = include.end;
    }
  });
}

Request request_in(const support::TemporaryFolder& folder, const std::string& text) {
  Request request;
  request.source = {folder / "k.cu", text};
  return request;
}

TEST(Dependencies, EndOnHeadersThatIncludeEachOther) {
  const support::TemporaryFolder folder;
  folder.write("d/a.h", "#include \"../d/b.h\"\n");
  folder.write("d/b.h", "#include \"../d/a.h\"\n#include \"./b.h\"\n");
  const Dependencies found = find_dependencies(request_in(folder, "#include \"d/a.h\""), {});
  // The source, the pre-includes and the two.
  EXPECT_EQ(found.units.size(), 4U);
}

TEST(Dependencies, GoToMemoryWhereWindowsNvrtcCannotOpenThem) {
  const support::TemporaryFolder folder;
  folder.write("\xe6\xa0\xb8 x/a.h", "int a;\n");
  Request request = request_in(folder, "#include <a.h>\n");
  request.options.include_dirs = {folder / "\xe6\xa0\xb8 x"};
  EXPECT_FALSE(find_dependencies(request, {}, platform::System::linux_gnu).needs_memory);

  const Dependencies found = find_dependencies(request, {}, platform::System::windows);
  ASSERT_TRUE(found.needs_memory);
  const Request moved = with_files_in_memory(request, found);
  ASSERT_EQ(moved.headers.size(), 1U);
  EXPECT_EQ(moved.source.text, "#include \"" + moved.headers[0].name + "\"\n");
  EXPECT_TRUE(moved.headers[0].text.ends_with("a.h\"\nint a;\n"));
}

}  // namespace
}  // namespace hitch::source
