#include "compiler/target.hpp"

#include <gtest/gtest.h>

#include "compiler/options.hpp"
#include "support/process.hpp"

namespace hitch::compiler {
namespace {

using support::contains;
using Versions = std::vector<Version>;
using Words = std::vector<std::string>;

std::vector<Candidate> installed(const Versions& versions) {
  std::vector<Candidate> choices(versions.size());
  for (std::size_t at = 0; at < versions.size(); ++at) choices[at].version = versions[at];
  return choices;
}

std::string described(const Result<Target>& target, const Versions& versions) {
  if (!target) return target.failure().message();
  return arch_name(target->arch) + " by " + to_string(versions[target->nvrtc]);
}

std::string for_arch(const char* arch, const Versions& versions) {
  return described(choose_for_arch(*parse_arch(arch), installed(versions)), versions);
}

std::string for_device(int capability, Version driver, const Versions& versions) {
  return described(choose_for_device(capability, driver, installed(versions)), versions);
}

TEST(Arch, ReadsWhatItWrites) {
  for (const char* name : {"sm_35", "sm_90a", "sm_100f", "compute_80", "compute_120a"}) {
    const auto arch = parse_arch(name);
    ASSERT_TRUE(arch) << name;
    EXPECT_EQ(arch_name(*arch), name);
  }
}

TEST(Arch, RefusesOtherTextWithAnExample) {
  for (const char* name : {"", "80", "8.0", "sm80", "sm_", "sm_080", "sm_-80", "sm_80a", "sm_90f",
                           "sm_80,sm_90", "sm_99999999999", "native"}) {
    const auto arch = parse_arch(name);
    ASSERT_FALSE(arch) << name;
    EXPECT_PRED2(contains, arch.failure().message(), "such as sm_80");
  }
}

TEST(Target, IsTheFirstNvrtcThatKnowsTheArchitecture) {
  EXPECT_EQ(for_arch("sm_80", {{11, 8}, {13, 0}}), "sm_80 by 11.8");
  EXPECT_EQ(for_arch("sm_61", {{13, 2}, {12, 9}, {11, 8}}), "sm_61 by 12.9");
  EXPECT_EQ(for_arch("sm_35", {{13, 2}, {12, 9}, {11, 8}}), "sm_35 by 11.8");
  EXPECT_EQ(for_arch("sm_90a", {{11, 8}, {12, 0}}), "sm_90a by 12.0");
  EXPECT_EQ(for_arch("sm_100f", {{12, 8}, {12, 9}}), "sm_100f by 12.9");
  EXPECT_EQ(for_arch("sm_130", {{12, 9}, {13, 99}}), "sm_130 by 13.99");
}

TEST(Target, IsPtxOnlyWhereNoNvrtcMakesCubins) {
  EXPECT_EQ(for_arch("sm_80", {{11, 0}}), "compute_80 by 11.0");
  EXPECT_EQ(for_arch("sm_80", {{11, 0}, {11, 8}}), "sm_80 by 11.8");
}

TEST(Target, SaysWhatToInstall) {
  EXPECT_PRED2(contains, for_arch("sm_61", {{13, 2}}), "11.1 to 12.x");
  EXPECT_PRED2(contains, for_arch("sm_61", {{13, 2}}), "nvidia-cuda-nvrtc-cu12");
  EXPECT_PRED2(contains, for_arch("sm_35", {{12, 0}}), "nvidia-cuda-nvrtc-cu11");
  EXPECT_PRED2(contains, for_arch("sm_120", {{11, 8}}), "12.8 or newer");
  EXPECT_PRED2(contains, for_arch("sm_30", {{11, 8}}), "have dropped it");
  EXPECT_PRED2(contains, for_arch("sm_81", {{12, 9}}), "check the name");
  EXPECT_PRED2(contains, for_device(61, {13, 0}, {{13, 0}}), "cannot compile for sm_61");
}

TEST(Target, ForADeviceIsACubinThatItsDriverRuns) {
  EXPECT_EQ(for_device(86, {12, 0}, {{12, 1}}), "sm_86 by 12.1");
  EXPECT_EQ(for_device(86, {12, 9}, {{13, 0}, {12, 4}}), "sm_86 by 12.4");
  EXPECT_EQ(for_device(120, {13, 0}, {{11, 8}, {12, 8}}), "sm_120 by 12.8");
}

TEST(Target, ForANewerDeviceIsTheHighestPtxThatItsDriverReads) {
  EXPECT_EQ(for_device(120, {13, 0}, {{11, 8}}), "compute_90 by 11.8");
  EXPECT_EQ(for_device(86, {12, 0}, {{11, 0}}), "compute_80 by 11.0");
  EXPECT_EQ(for_device(130, {13, 0}, {{13, 2}, {12, 9}}), "compute_121 by 12.9");
}

TEST(Target, YieldsToWhatTheLoadedNvrtcLists) {
  const Candidate nvrtc = installed({{13, 99}})[0];
  const std::vector listed{75, 121};
  const Arch wanted{.number = 130};
  EXPECT_EQ(arch_name(*confirm_arch({0, wanted, true}, nvrtc, listed)), "compute_121");
  EXPECT_FALSE(confirm_arch({0, wanted, false}, nvrtc, listed));
  EXPECT_EQ(*confirm_arch({0, wanted, false}, nvrtc, std::vector{130}), wanted);
}

TEST(Target, IsNotRefusedBeforeNvrtcIsAsked) {
  const auto choices = installed({{11, 2}});
  const auto named = choose_for_arch({.number = 87}, choices);
  const auto device = choose_for_device(87, {11, 4}, choices);
  ASSERT_TRUE(named && device);
  const std::vector jetson{72, 86, 87};
  const std::vector desktop{72, 86};
  EXPECT_EQ(arch_name(*confirm_arch(*named, choices[0], jetson)), "sm_87");
  EXPECT_EQ(arch_name(*confirm_arch(*device, choices[0], desktop)), "compute_86");
  EXPECT_PRED2(contains, confirm_arch(*named, choices[0], desktop).failure().message(), "or newer");
}

TEST(Options, AreReadInEverySpelling) {
  const auto options =
      parse_options(Words{"-Ia", "-I", "b", "-I=c", " --include-path=d ", "-I e", "-std=c++11",
                          "--std", "c++20", "-arch", "sm_75", "-include=p.h", "-D", "X=1", "-G"});
  ASSERT_TRUE(options);
  EXPECT_EQ(options->include_dirs, (Words{"a", "b", "c", "d", "e"}));
  EXPECT_EQ(options->dialect, "c++20");
  EXPECT_EQ(options->arch, "sm_75");
  EXPECT_EQ(options->pre_includes, Words{"p.h"});
  EXPECT_EQ(options->others, (Words{"--define-macro=X=1", "-G"}));
  EXPECT_EQ(options->doubt, "");
  EXPECT_PRED2(contains, parse_options(Words{"-I"}).failure().message(), "-I needs a value");
}

TEST(Options, ForNvccsHostCompilerAreRefusedIfTheyWouldChangeTheDeviceCode) {
  for (const char* value : {"-DWIDE", "-fPIC,-UWIDE", "-O2 -Iother", "-include,first.h"}) {
    const auto options = parse_options(Words{"-Xcompiler", value});
    ASSERT_FALSE(options) << value;
    EXPECT_PRED2(contains, options.failure().message(), "without -Xcompiler");
  }
  EXPECT_EQ(parse_options(Words{"--compiler-options=-fPIC,-Wno-Deprecated"})->others, Words{});
}

// So it is for NVRTC, and a program must not compute otherwise with -dlto.
TEST(Options, ForTheLinkerLetAnyOfThemWinOverFastMath) {
  const Words expected{"-ftz=1", "-prec-sqrt=0", "-fma=0", "-prec-div=1"};
  for (const Words& words : {Words{"--fmad=false", "--prec-div=true", "--use_fast_math"},
                             Words{"-use_fast_math", "--fmad=false", "--prec-div=true"}}) {
    EXPECT_EQ(parse_options(words)->for_linker, expected) << words.front();
  }
}

TEST(Options, ThatMayTouchAFileAreInDoubt) {
  for (const char* word : {"--pch", "--time=t.csv", "-Xptxas=-optf=x"}) {
    EXPECT_NE(parse_options(Words{word})->doubt, "") << word;
  }
}

}  // namespace
}  // namespace hitch::compiler
