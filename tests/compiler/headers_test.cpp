#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "compiler/with_nvrtc.hpp"

namespace with_nvrtc {
namespace {

constexpr const char* uses_cccl = "#include <cuda/std/type_traits>\n";

std::string headers_of(const std::string& release) {
  return support::in_releases(release + "/include");
}

// NVRTC and the runtime's headers alone, as PyTorch's wheels have them.
void pin_a_partial_install(const support::TemporaryFolder& folder) {
  pin_a_copy(folder);
  hide_the_machines_cuda(folder);
  for (const char* name : {"cuda_fp16.h", "cuda_runtime_api.h"}) {
    folder.copy(std::string("moved/include/") + name,
                headers_of(to_string(release())) + "/" + name);
  }
}

NVRTC_TEST(Headers, ThatAreMissingAreNamedWithTheirCure) {
  pin_a_partial_install(folder);
  const std::string message = build_error("#include <cub/cub.cuh>").what();
  EXPECT_PRED2(contains, message, "cub/config.cuh needs CCCL's headers");
  EXPECT_PRED2(contains, message, "pip install \"nvidia-cuda-cccl-cu12==12.9.*\"");
  EXPECT_PRED2(contains, build_error("#include <mma.h>").what(), "nvidia-cuda-nvcc-cu12");
}

NVRTC_TEST(Headers, AreCompletedFromAToolkitElsewhere) {
  pin_a_partial_install(folder);
  set_variable("CUDA_HOME", release_folder("12.9"));
  EXPECT_TRUE(stores(build(uses_cccl + storing("70001")), 70001));
}

TEST(Headers, OfAnotherReleaseAreNamedWhenTheyFail) {
  const std::string toolkit = support::in_releases("12.4");
  run([&](const support::TemporaryFolder& folder) {
    pin_a_partial_install(folder);
    set_variable("CUDA_HOME", toolkit);
    EXPECT_PRED2(contains, build_error(std::string("#define is_same 1\n") + uses_cccl).what(),
                 "are of CUDA 12.4");
    EXPECT_FALSE(contains(build_error(uses_cccl + storing("nope")).what(), "are of CUDA"));
  });
}

NVRTC_TEST(Headers, ThatTheBestNvrtcLacksLeadToTheNextThatIsWhole) {
  pin_a_partial_install(folder);
  set_variable("CUHITCH_NVRTC", "");
  set_variable("CUHITCH_PATH", folder / "moved" + ":" + release_folder("11.8"));
  EXPECT_EQ(build(storing("1")).info().nvrtc_major, 12);
  EXPECT_EQ(build(uses_cccl + storing("1")).info().nvrtc_major, 11);
}

TEST(Headers, ThatNvrtcBundlesServeWhenNoOthersDoAndAreCached) {
  const std::string libraries = support::in_releases("13.5/lib");
  run([&](const support::TemporaryFolder& folder) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc-builtins.so.13.5"}) {
      folder.copy(std::string("alone/lib/") + name, libraries + "/" + name);
    }
    set_variable("CUHITCH_NVRTC", folder / "alone/lib/libnvrtc.so.13");
    hide_the_machines_cuda(folder);
    const std::string source =
        "#include <cuda_fp16.h>\n#include <mma.h>\n" + (uses_cccl + storing("70001"));
    EXPECT_EQ(in_child([&] { return stores(build(source), 70001); }), 0);
    EXPECT_TRUE(is_cached(build(source)));
    EXPECT_FALSE(is_mapped("libnvrtc.so"));
  });
}

// As in /usr/include.
NVRTC_TEST(Headers, ThatShareCudasFolderAreWatched) {
  pin_a_partial_install(folder);
  folder.write("moved/include/stdint.h", "#include <bits/host.h>\n");
  const auto expect_noticed = [&](const std::string& outer, const std::string& text,
                                  const std::string& inner) {
    const std::string source = "#include <stdint.h>\n#include <" + outer +
                               ">\n#ifndef VALUE\n#define VALUE 70001\n#endif\n" + storing("VALUE");
    folder.write("moved/include/" + outer, text);
    EXPECT_TRUE(stores(build(source), 70001)) << outer;
    folder.write("moved/include/" + inner, "#define VALUE 70002 // new\n");
    EXPECT_TRUE(stores(build(source), 70002)) << outer;
  };
  for (const char* name : {"mylib/inner.h", "cub/inner.h", "named.h"}) {
    folder.write(std::string("moved/include/") + name, "");
  }
  expect_noticed("mylib/mylib.h", "#include \"inner.h\"\n", "mylib/inner.h");
  expect_noticed("cub/outer.h", "#include <cub/inner.h>\n", "cub/inner.h");
  expect_noticed("cub/tests.h", "#if __has_include(<a/b.h>)\n#include <a/b.h>\n#endif\n", "a/b.h");

  expect_noticed("cub/config.h", "#define CONFIG <named.h>\n#include CONFIG\n", "named.h");
  expect_noticed("cub/has.h",
                 "#define HAS(x) __has_include(x)\n#if HAS(<c.h>)\n#define VALUE 70002\n#endif\n",
                 "c.h");

  folder.write("moved/include/cub/clock.h", "__device__ char now[] = __TIME__;\n");
  build("#include <cub/clock.h>\n");
  EXPECT_FALSE(is_cached(build("#include <cub/clock.h>\n")));
}

NVRTC_TEST(Headers, OfCubAreCachedAndAUsersFileUnderThemIsNoticed) {
  const std::string source = "#include <cub/warp/warp_reduce.cuh>\n";
  const CompileSettings settings{.arch = "compute_80", .include_dirs = {"d"}};
  build(source, settings);
  EXPECT_TRUE(is_cached(build(source, settings)));
  folder.write("d/cub/util_type.cuh", "#error the user's own\n");
  EXPECT_PRED2(contains, build_error(source, settings).log(), "the user's own");
}

NVRTC_TEST(PrecompiledHeader, GivesTheSameCodeAndFollowsAnEditedHeader) {
  set_variable("CUHITCH_LOG", "search");
  const auto source = [](int more) {
    return "#include <cuda/std/array>\n#include \"a.h\"\n" +
           storing("value + " + std::to_string(more));
  };
  const auto is_compiled_with = [&](const char* option, int more, int expected) {
    const int original = dup(STDERR_FILENO);
    std::FILE* file = std::fopen("log", "w");
    dup2(fileno(file), STDERR_FILENO);
    const Program program = build(source(more));
    dup2(original, STDERR_FILENO);
    std::fclose(file);
    close(original);
    std::string log;
    std::getline(std::ifstream("log"), log, '\0');
    EXPECT_TRUE(stores(program, expected));
    EXPECT_TRUE(program.cubin() ==
                build(source(more), {.flags = CUHITCH_COMPILE_NO_CACHE}).cubin());
    return contains(log, option);
  };
  const std::string header = folder.write("a.h", "constexpr int value = 70000;");
  EXPECT_FALSE(is_compiled_with("-pch", 1, 70001));
  EXPECT_TRUE(is_compiled_with("--create-pch", 2, 70002));
  EXPECT_TRUE(is_compiled_with("--use-pch", 3, 70003));
  EXPECT_PRED2(contains, build_error(source(4) + "nope").log(), "program.cu(4): error");
  EXPECT_TRUE(is_compiled_with("--use-pch", 4, 70004));

  const auto time = fs::last_write_time(header);
  fs::last_write_time(folder.write("a.h", "constexpr int value = 80000;"), time);
  EXPECT_FALSE(is_compiled_with("-pch", 5, 80005));
  for (const fs::path& file : fs::directory_iterator("cache"))
    EXPECT_LT(fs::file_size(file), 1U << 20U);
}

NVRTC_TEST(PrecompiledHeader, KeepsAHeadersWarnings) {
  for (int value = 0; value < 4; ++value) {
    const Program program =
        build("#include <cuda/std/array>\n#include <mine.h>\n" + storing(std::to_string(value)),
              {.headers = {{"mine.h", "__device__ inline int f() {}"}}});
    EXPECT_PRED2(contains, program.log(), "missing return") << value;
  }
}

NVRTC_TEST(Advice, SaysToKeepOnlyTheDeviceCode) {
  for (const char* source : {"#include <iostream>\nint main() { std::cout << 1; }",
                             "#include <cublas_v2.h>\ncublasHandle_t handle;"}) {
    EXPECT_PRED2(contains, build_error(source).what(), "keep only the device code");
  }
}

NVRTC_TEST(LongLog, IsSummedUpFromItsFirstErrorAndKeptWhole) {
  std::string source;
  for (int line = 0; line < 200; ++line) source += "#warning " + std::string(80, 'w') + "\n";
  const std::string log = build_error(source + storing("nope")).log();
  const std::string summary = cuhitch_last_error_summary();
  EXPECT_GT(log.size(), 16000U);
  EXPECT_TRUE(std::string_view(cuhitch_last_error()).ends_with(log));
  EXPECT_LT(summary.size(), 5000U);
  EXPECT_PRED2(contains, summary, "\"nope\" is undefined");
}

NVRTC_TEST(Advice, NamesTheOptionForAChildLaunch) {
  const char* source = "__global__ void c() {}\n__global__ void k() { c<<<1, 1>>>(); }";
  EXPECT_PRED2(contains, build_error(source).what(), "-rdc=true");
}

TEST(Variant, IsNamedForAnInstructionThatNeedsIt) {
  run([](const support::TemporaryFolder& /*folder*/) {
    for (const char* instruction :
         {"wgmma.fence.sync.aligned;", "setmaxnreg.dec.sync.aligned.u32 64;"}) {
      const std::string source =
          hitch::concat("__global__ void k() { asm volatile(\"", instruction, "\"); }");
      EXPECT_PRED2(contains, build_error(source, {.arch = "sm_90"}).what(), "architecture sm_90a");
      EXPECT_STREQ(build(source, {.arch = "sm_90a"}).info().arch, "sm_90a");
    }
  });
}

}  // namespace
}  // namespace with_nvrtc
