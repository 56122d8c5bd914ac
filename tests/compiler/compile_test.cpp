#include "compiler/nvrtc.hpp"
#include "compiler/target.hpp"
#include "compiler/with_nvrtc.hpp"
#include "fakes/controls.hpp"
#include "source/source_forms.hpp"

namespace with_nvrtc {
namespace {

using namespace std::string_literals;

NVRTC_TEST(Compile, TakesEveryInputAndGivesEveryOutput) {
  folder.write("include/on_disk.h", "constexpr int on_disk = 1000;\n");
  const Program program = build(
      "#include <on_disk.h>\n#include \"in/memory.h\"\n"
      "template <class T> __global__ void set(T* p) {\n"
      "  if constexpr (sizeof(T) == 4) *p = on_disk + in_memory + OPTION;\n}\n"
      "__global__ void careless() { int unused; }\n",
      {.name = "mine.cu",
       .options = {"-DOPTION=70000"},
       .include_dirs = {"include"},
       .names = {"set<int>"},
       .headers = {{"in/memory.h", "constexpr int in_memory = 200;"}}});
  EXPECT_TRUE(program.cubin().starts_with("\177ELF"));
  EXPECT_TRUE(stores(program, 71200));
  EXPECT_EQ(program.lowered_name("set<int>"), "_Z3setIiEvPT_");
  EXPECT_PRED2(contains, program.log(), "mine.cu(6): warning");
  EXPECT_STREQ(program.info().arch, "sm_80");
  EXPECT_EQ((hitch::Version{program.info().nvrtc_major, program.info().nvrtc_minor}), release());
  EXPECT_PRED2(contains, error_of([&] { (void)program.lowered_name("set<char>"); }).what(),
               "they were: 'set<int>'");
}

NVRTC_TEST(Compile, FailsWithTheFileAndLineInValidUtf8) {
  const auto error = build_error("\n" + storing("nope /* caf\xe9 */"), {.name = "bad.cu"});
  EXPECT_STREQ(cuhitch_status_name(error.status()), "NVRTC_ERROR_COMPILATION");
  EXPECT_PRED2(contains, error.log(), "bad.cu(2): error");
  EXPECT_FALSE(contains(error.what(), "\xe9"));
  EXPECT_FALSE(contains(error.log(), "__cuhitch"));
  EXPECT_PRED2(contains, build_error("", {.options = {"--no-such"}}).what(), "--no-such");
  EXPECT_PRED2(contains, build_error("", {.names = {"absent<int>"}}).what(), "absent");
}

NVRTC_TEST(Compile, TakesEveryNameThatIsNotAscii) {
  const Program program = build("#include \"語.h\"\n#warning ~%41\n" + storing("first + second"),
                                {.name = "é/核.cu",
                                 .options = {"-include=前.h"},
                                 .headers = {{"語.h", "constexpr int first = 70000;\n#warning w"},
                                             {"前.h", "constexpr int second = 1;"}}});
  EXPECT_TRUE(stores(program, 70001));
  for (const char* part : {"語.h(2): warning", "é/核.cu(2): warning", "~%41"}) {
    EXPECT_PRED2(contains, program.log(), part);
  }
}

NVRTC_TEST(Compile, PointsToACharacterThatCannotBeSeen) {
  EXPECT_PRED2(contains, build_error("// caf\xc3\xa9\n" + storing("1 +\xc2\xa0 1")).what(),
               "line 2 has a character that is not ASCII");
}

NVRTC_TEST(Compile, LetsTheUsersOptionsWin) {
  const Program program =
      build(storing("__cplusplus"), {.options = {"-std=c++14", "-arch=compute_75"}});
  EXPECT_TRUE(stores(program, 201402));
  EXPECT_STREQ(program.info().arch, "compute_75");
  EXPECT_PRED2(contains, error_of([&] { (void)program.cubin(); }).what(), "PTX alone");
}

NVRTC_TEST(Compile, GivesOneCubinForEveryFormOfASource) {
  set_variable("CUHITCH_CACHE_MAX_MB", "0");
  const std::string text = "// caf\xe9\n#define VALUE \\\n 70001\n" + storing("VALUE + __LINE__");
  const Program plain = build(text);
  EXPECT_TRUE(stores(plain, 70005));
  for (const auto& [form, bytes] : forms::of(text)) {
    EXPECT_TRUE(build(bytes).cubin() == plain.cubin()) << form;
  }
}

NVRTC_TEST(Compile, ReadsHeadersInEveryForm) {
  const std::string text = "// caf\xe9\n#pragma once\nconstexpr int file = __LINE__;\n#warning w\n";
  folder.write("d/outer.h", "#include \"inner.h\"\n#include \"../d/inner.h\"\n");
  for (const auto& [form, bytes] : forms::of(text)) {
    folder.write("d/inner.h", bytes);
    const Program program =
        build("#include <outer.h>\n#include \"memory.h\"\n" + storing("70000 + file + MEMORY"),
              {.include_dirs = {"d"}, .headers = {{"memory.h", "\xef\xbb\xbf#define MEMORY 10"}}});
    EXPECT_TRUE(stores(program, 70013)) << form;
    EXPECT_PRED2(contains, program.log(), hitch::platform::join_path("d", "inner.h(4): warning"))
        << form;
  }
}

NVRTC_TEST(Compile, GivesTheSameForIncludeNextWithAByteOrderMarkOrRefuses) {
  const std::string wrapper =
      "#pragma once\n#include_next <a.h>\n#ifndef VALUE\n#define VALUE 70002\n#endif\n";
  folder.write("b.h", "\xef\xbb\xbf\n");
  folder.write("i/a.h", wrapper);
  folder.write("j/a.h", "#define VALUE 70001\n");
  const std::string source = "#include \"b.h\"\n#include <a.h>\n" + storing("VALUE");
  const CompileSettings settings{.include_dirs = {"i", "j"}};
  if (hitch::platform::this_system != hitch::platform::System::windows) {
    EXPECT_TRUE(stores(build(source, settings), 70001));
  }
  folder.write("i/a.h", "\xef\xbb\xbf" + wrapper);
  EXPECT_PRED2(contains, build_error(source, settings).log(), "without a byte order mark");
}

NVRTC_TEST(Compile, RefusesANulByName) {
  const std::string text = "\n\0"s + storing("1");
  const auto error = build_error(text, {.name = "zero.cu"});
  EXPECT_EQ(error.status(), CUHITCH_ERROR_INVALID_SOURCE);
  EXPECT_PRED2(contains, error.what(), "zero.cu has a NUL byte on line 2");
  EXPECT_PRED2(contains, build_error("", {.headers = {{"m.h", text}}}).what(), "m.h has a NUL");
  folder.write("zero.h", text);
  const std::string log = build_error("#include \"zero.h\"").log();
  EXPECT_TRUE(contains(log, "zero.h(1)") && contains(log, "has a NUL byte on line 2")) << log;
}

NVRTC_TEST(Compile, FindsTheHeadersOfItsOwnRelease) {
  folder.write("d/mine.h", "#include <cuda/std/type_traits>\n");
  const std::string source =
      "#include <cuda_fp16.h>\n#include <mine.h>\n" +
      storing("cuda::std::is_same<int, int>::value * sizeof(__half) * 35000");
  EXPECT_TRUE(stores(build(source, {.include_dirs = {"d"}}), 70000));
  EXPECT_TRUE(is_cached(build(source, {.include_dirs = {"d"}})));
}

NVRTC_TEST(Compile, WorksFromAFolderThatTheSystemsLoaderDoesNotKnow) {
  const std::string builtins = pin_a_copy(folder);
  EXPECT_TRUE(stores(build(storing("70001")), 70001));
  EXPECT_TRUE(is_mapped(builtins));
}

void use_fake_gpu(int driver_version, int capability) {
  set_variable("CUHITCH_DRIVER", support::required_variable("CUHITCH_TEST_FAKE_DRIVER"));
  set_variable("FAKE_CUDA_VERSION", std::to_string(driver_version));
  set_variable("FAKE_CUDA_CAPABILITY", std::to_string(capability));
}

NVRTC_TEST(Compile, MakesACubinForTheDeviceSinceAnOlderDriverRefusesNewerPtx) {
  use_fake_gpu(release().major * 1000, 86);
  const Program program = cuhitch::compile(storing("1"));
  EXPECT_STREQ(program.info().arch, "sm_86");
  EXPECT_TRUE(program.cubin().starts_with("\177ELF"));
}

NVRTC_TEST(Compile, MakesPtxForAGpuNewerThanNvrtc) {
  use_fake_gpu(14000, 150);
  const std::string highest = release().major == 11 ? "90" : "121";
  const Program program = cuhitch::compile(storing("1"));
  EXPECT_EQ(program.info().arch, "compute_" + highest);
  EXPECT_PRED2(contains, program.ptx(), ".target sm_" + highest);
}

NVRTC_TEST(Compile, SaysWhatToInstallRatherThanLeaveAPinnedNvrtc) {
  set_variable("CUHITCH_PATH", release_folder("11.8") + ";" + release_folder("13.0"));
  const auto error = build_error("", {.arch = release().major == 11 ? "sm_120" : "sm_35"});
  EXPECT_EQ(error.status(), CUHITCH_ERROR_UNSUPPORTED_ARCH);
  EXPECT_PRED2(contains, error.what(), "pip install");
  EXPECT_PRED2(contains, error.what(), "CUHITCH_NVRTC");
}

// The build puts a real driver on the loader's path, where NVRTC's own cache would find it.
NVRTC_TEST(Compile, ForANamedArchitectureLeavesCudaAlone) {
  use_fake_gpu(13000, 90);
  build(storing("1"));
  EXPECT_EQ(FAKE(fake_call_count)("cuInit"), 0);
  EXPECT_FALSE(is_mapped("libcuda.so"));
}

NVRTC_TEST(Choice, WithoutAGpuAsksForAnArchitecture) {
  EXPECT_PRED2(contains, error_of([] { cuhitch::compile(""); }).what(), "name an architecture");
}

NVRTC_TEST(Choice, SwitchesToAnNvrtcThatKnowsTheArchitecture) {
  set_variable("CUHITCH_NVRTC", "");
  set_variable("CUHITCH_PATH", release_folder("13.0") + ":" + release_folder("12.9") + ":" +
                                   release_folder("11.8"));
  for (const auto& [arch, major] : {std::pair{"sm_61", 12}, {"sm_80", 13}, {"sm_35", 11}}) {
    const Program program = build(storing("70000 + __CUDACC_VER_MAJOR__"), {.arch = arch});
    EXPECT_TRUE(stores(program, 70000 + major)) << arch;
    EXPECT_EQ(program.info().nvrtc_major, major);
    // The error shows whose header it was.
    const auto error = build_error("#define __half2 1\n#include <cuda_fp16.h>", {.arch = arch});
    EXPECT_PRED2(contains, error.log(), release_folder("") + std::to_string(major));
  }
}

TEST(Choice, KnowsEachReleasesArchitecturesAndDefaults) {
  int releases = 0;
  for (const fs::path& root : fs::directory_iterator(release_folder(""))) {
    const auto version = hitch::parse_version(root.filename().string());
    if (!version || !fs::exists(root / ("lib/libnvrtc-builtins.so." + to_string(*version))))
      continue;
    ++releases;
    SCOPED_TRACE(root);
    run([&](const support::TemporaryFolder& /*folder*/) {
      set_variable("CUHITCH_NVRTC", "");
      set_variable("CUHITCH_PATH", root.string());
      const Program program = build(storing("__cplusplus"));
      EXPECT_TRUE(stores(program, 201703));
      EXPECT_EQ(program.log(), "");
      const auto& nvrtc = *hitch::loader::loaded(hitch::Component::nvrtc);
      ASSERT_EQ(nvrtc.candidate.version, *version);
      std::vector<int> known;
      for (int number = 0; number < 200; ++number) {
        if (hitch::compiler::is_known_to_target(*version, {.number = number})) {
          known.push_back(number);
        }
      }
      EXPECT_EQ(known, hitch::compiler::listed_archs(nvrtc));
    });
  }
  EXPECT_GE(releases, 3);
}

}  // namespace
}  // namespace with_nvrtc
