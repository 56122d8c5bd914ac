#include <random>
#include <thread>

#include "compiler/with_nvrtc.hpp"

namespace with_nvrtc {
namespace {

using namespace std::string_literals;
using Files = std::vector<std::pair<std::string, std::string>>;

constexpr const char* old_value = "#define VALUE 70001\n";
constexpr const char* new_value = "#define VALUE 70002\n";

struct Change {
  const char* what;
  std::string text;
  std::vector<std::string> options;
  Files before;
  // Gets the new value. If it was there, it keeps its size and its time.
  std::string changed;
};

void expect_noticed(const Change& change) {
  const support::TemporaryFolder folder;
  fs::current_path(folder.path());
  for (const auto& [name, text] : change.before) folder.write(name, text);
  const auto compile = [&] {
    return build(change.text + "\n// " + change.what + "\n" + storing("VALUE"),
                 {.name = "src/k.cu",
                  .arch = "compute_80",
                  .options = change.options,
                  .headers = {{"m/memory.h", "#include \"near.h\""}}});
  };
  EXPECT_TRUE(stores(compile(), 70001)) << change.what;
  EXPECT_TRUE(is_cached(compile())) << change.what;
  std::error_code is_new;
  const auto time = fs::last_write_time(change.changed, is_new);
  folder.write(change.changed, new_value);
  if (!is_new) fs::last_write_time(change.changed, time);
  EXPECT_TRUE(stores(compile(), 70002)) << change.what;
}

// Each release repeats these, since they rest on where it looks for a header.
NVRTC_TEST(Staleness, AnEditedHeaderIsNoticed) {
  const std::vector<Change> changes{
      {"nested",
       "#include <b.h>",
       {"-Ii"},
       {{"i/b.h", "#include \"d/c.h\""}, {"i/d/c.h", "#include \"a.h\""}, {"i/d/a.h", old_value}},
       "i/d/a.h"},
      {"from memory", "#include \"m/memory.h\"", {}, {{"m/near.h", old_value}}, "m/near.h"},
      {"pre-include", "", {"-include=a.h", "--no-source-include"}, {{"a.h", old_value}}, "a.h"},
      {"not beside",
       "#include \"a.h\"",
       {"-Ii", "--no-source-include"},
       {{"src/a.h", ""}, {"i/a.h", old_value}},
       "i/a.h"},
      {"macro", "#include NAME", {"-DNAME=\"a.h\""}, {{"src/a.h", old_value}}, "src/a.h"},
      {"trigraph", "?\?=include \"a.h\"", {"-std=c++14"}, {{"src/a.h", old_value}}, "src/a.h"},
      {"suffix", "#include <a>", {"-Ii"}, {{"i/a.stdh", old_value}}, "i/a.stdh"},
      {"-I-", "#include \"a.h\"", {"-I-", "-Ii"}, {{"src/a.h", ""}, {"i/a.h", old_value}}, "i/a.h"},
  };
  for (const Change& change : changes) expect_noticed(change);
}

NVRTC_TEST(Staleness, ANewFileThatShadowsAHeaderIsNoticed) {
  const std::string fallback = "\n#ifndef VALUE\n"s + old_value + "#endif";
  const std::vector<Change> changes{
      {"earlier folder", "#include <a.h>", {"-Ii", "-Ij"}, {{"j/a.h", old_value}}, "i/a.h"},
      {"beside", "#include \"a.h\"", {"-Ij"}, {{"j/a.h", old_value}}, "src/a.h"},
      {"tested for",
       "#if __has_include(\"a.h\")\n#include \"a.h\"\n#endif" + fallback,
       {},
       {},
       "src/a.h"},
      {"CUDA's own", "#include <library_types.h>" + fallback, {"-Ii"}, {}, "i/library_types.h"},
  };
  for (const Change& change : changes) expect_noticed(change);
}

// Headers that include, test for and shadow each other, and now and then one of them changes.
class IncludeGraph {
 public:
  IncludeGraph(const support::TemporaryFolder& folder, unsigned seed)
      : folder_(folder), random_(seed) {
    for (int count = 0; count < 10; ++count) write_a_header();
  }

  void edit() {
    if (below(4) != 0) return write_a_header();
    fs::remove(path_of(below(header_count)));
  }

  // Each header that is reached adds a term to a sum.
  std::string source() {
    return "#define HAS(x) __has_include(x)\nconstexpr int sum = 0\n" + includes_from(0) +
           includes_from(0) + includes_from(0) + ";\n" + storing("sum");
  }

 private:
  static constexpr unsigned header_count = 5;

  unsigned below(unsigned limit) { return random_() % limit; }
  static std::string name_of(unsigned header) {
    return (header % 2 == 0 ? "h" : "sub/h") + std::to_string(header) + ".h";
  }
  std::string path_of(unsigned header) {
    return std::array{"src/", "i/", "j/"}.at(below(3)) + name_of(header);
  }

  std::string includes_from(unsigned first) {
    if (first == header_count) return "";
    const std::string name = name_of(first + below(header_count - first));
    const std::string spelled = below(2) == 0 ? "<" + name + ">" : "\"" + name + "\"";
    if (below(2) == 0)
      return "#if __has_include(" + spelled + ")\n#include " + spelled + "\n#endif\n";
    return "#undef NAME\n#define NAME " + spelled + "\n#if HAS(NAME)\n#include NAME\n#endif\n";
  }

  void write_a_header() {
    const unsigned header = below(header_count);
    const std::string path = path_of(header);
    const std::string term = "+ " + std::to_string(100000 + below(900000)) + "\n";
    std::error_code is_new;
    const auto time = fs::last_write_time(path, is_new);
    folder_.write(path, term + includes_from(header + 1));
    if (!is_new) fs::last_write_time(path, time);
  }

  const support::TemporaryFolder& folder_;
  std::mt19937 random_;
};

NVRTC_TEST(Staleness, RandomEditsOfRandomHeadersGiveWhatAnUncachedCompileGives) {
  CompileSettings settings{.name = "src/k.cu", .arch = "compute_80", .include_dirs = {"i", "j"}};
  std::map<bool, int> outcomes;
  for (unsigned seed = 0; seed < 3; ++seed) {
    IncludeGraph graph(folder, seed + release().major * 100);
    const std::string source = graph.source();
    for (int step = 0; step < 12; ++step, graph.edit()) {
      settings.flags = 0;
      const Program program = build(source, settings);
      ++outcomes[is_cached(program)];
      ASSERT_TRUE(is_cached(build(source, settings))) << seed << " " << step;
      settings.flags = CUHITCH_COMPILE_NO_CACHE;
      ASSERT_EQ(program.ptx(), build(source, settings).ptx()) << seed << " " << step;
    }
  }
  EXPECT_GT(outcomes[true], 3);
  EXPECT_GT(outcomes[false], 6);
}

// Such a file is known by its status, without being read.
NVRTC_TEST(Key, NoticesAnEditThatKeepsTheSizeAndTimeOfAnOldHeader) {
  const std::string source = "#include \"a.h\"\n" + storing("VALUE");
  const auto time = fs::last_write_time(folder.write("a.h", old_value));
  std::this_thread::sleep_for(std::chrono::milliseconds(3100));
  build(source);
  EXPECT_TRUE(is_cached(build(source)));
  fs::last_write_time(folder.write("a.h", new_value), time);
  EXPECT_TRUE(stores(build(source), 70002));
}

#ifndef _WIN32
TEST(Key, FollowsTheCurrentFolderWhereNvrtcMakesPathsAbsolute) {
  const std::string libraries = support::in_releases("13.5/lib");
  run([&](const support::TemporaryFolder& folder) {
    set_variable("CUHITCH_NVRTC", libraries + "/libnvrtc.so.13");
    for (const auto& [place, value] : {std::pair("a", 70001), std::pair("b", 70002)}) {
      folder.write(place + "/v.h"s, value == 70001 ? old_value : new_value);
      fs::current_path(folder / place);
      EXPECT_TRUE(stores(build("#define N \"v.h\"\n#include N\n" + storing("VALUE")), value));
    }
  });
}
#endif

NVRTC_TEST(Key, CoversEverySetting) {
  const std::string source = storing("1") + "template <int> __global__ void t() {}";
  const std::vector<CompileSettings> all{{},
                                         {.name = "other.cu"},
                                         {.arch = "sm_86"},
                                         {.arch = "compute_80"},
                                         {.options = {"-DA"}},
                                         {.options = {"-DA", "-UA"}},
                                         {.options = {"-std=c++14"}},
                                         {.names = {"t<1>"}},
                                         {.headers = {{"a", "b"}}},
                                         {.headers = {{"a", "c"}}},
                                         {.headers = {{"ab", ""}}}};
  for (const bool is_again : {false, true}) {
    for (const CompileSettings& settings : all) {
      EXPECT_EQ(is_cached(build(source, settings)), is_again) << &settings - all.data();
    }
  }
  EXPECT_FALSE(is_cached(build(source + " ")));
}

NVRTC_TEST(Key, CoversTheCurrentFolderOnlyWhereTheCodeRecordsIt) {
  for (const char* place : {"a", "b"}) {
    fs::current_path(folder.make_folder(place));
    EXPECT_FALSE(is_cached(build(storing("1"), {.options = {"-lineinfo"}})));
    EXPECT_EQ(is_cached(build(storing("1"))), *place == 'b');
  }
}

#ifndef _WIN32
TEST(Key, CoversTheExactNvrtc) {
  const std::map<int, std::string> libraries{{4, support::in_releases("12.4/lib")},
                                             {9, support::in_releases("12.9/lib")}};
  run([&](const support::TemporaryFolder& folder) {
    for (const int minor : {4, 9}) {
      const int status = in_child([&] {
        fs::remove("lib");
        fs::create_directory_symlink(libraries.at(minor), "lib");
        set_variable("CUHITCH_NVRTC", folder / "lib/libnvrtc.so.12");
        return stores(build(storing("70000 + __CUDACC_VER_MINOR__")), 70000 + minor);
      });
      EXPECT_EQ(status, 0) << minor;
    }
  });
}
#endif

NVRTC_TEST(Key, IsNotUsedForAnNvrtcThatWasUpgradedAfterLoading) {
  const std::string builtins = pin_a_copy(folder);
  cuhitch::check(cuhitch_library_load(CUHITCH_LIBRARY_NVRTC));
  fs::rename(folder.copy("upgrade", builtins), builtins);
  build(storing("1"));
  EXPECT_FALSE(is_cached(build(storing("1"))));
}

NVRTC_TEST(Key, IsNotUsedForAHeaderThatChangedDuringTheCompile) {
  const std::string source = "#include \"a.h\"\n" + storing("VALUE");
  folder.write("a.h", old_value);
  before_each_thread = [&, done = false]() mutable {
    if (!std::exchange(done, true)) folder.write("a.h", new_value);
  };
  EXPECT_TRUE(stores(build(source), 70002));
  folder.write("a.h", old_value);
  EXPECT_TRUE(stores(build(source), 70001));
}

NVRTC_TEST(Key, IsNotUsedForTheClockOrAnUnknownOption) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_FALSE(is_cached(build(storing("__TIME__[7]"))));
    EXPECT_FALSE(is_cached(build(storing("WHEN[7]"), {.options = {"-DWHEN=__TIME__"}})));
    EXPECT_FALSE(is_cached(build(storing("1"), {.options = {"--time=times.csv"}})));
  }
}

}  // namespace
}  // namespace with_nvrtc
