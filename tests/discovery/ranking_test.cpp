#include "discovery/ranking.hpp"

#include <random>

#include "discovery/world.hpp"

namespace {

using hitch::discovery::Finding;
using hitch::discovery::Flaw;
using hitch::discovery::Needs;
using hitch::discovery::rank;
using hitch::discovery::Tier;

Finding file(Component component, const std::string& path, Version version, std::size_t place,
             Tier tier = Tier::usual_folders) {
  Finding finding;
  finding.candidate = {component, path, "source", version, "builtins"};
  finding.place = place;
  finding.tier = tier;
  return finding;
}

Finding runtime(const std::string& path, Version version, std::size_t place) {
  return file(Component::runtime, path, version, place);
}

Finding nvrtc(const std::string& path, Version version, std::size_t place) {
  return file(Component::nvrtc, path, version, place);
}

Finding driver(const std::string& release, int major, std::size_t place, bool is_compat = false) {
  Finding finding = file(Component::driver, release, {major}, place);
  finding.release = release;
  finding.is_compat = is_compat;
  return finding;
}

// The winner, and why the next one lost.
std::string outcome(const std::vector<Finding>& findings, const Needs& needs = {}) {
  const auto verdicts = rank(findings, needs);
  return (verdicts.at(0).usable ? verdicts[0].finding.candidate.path : "none") + ": " +
         verdicts.at(1).reason;
}

TEST(Ranking, EarlierPlaceWinsAndThenNewerVersion) {
  EXPECT_EQ(outcome({runtime("new", {13}, 1), runtime("old", {11}, 0)}),
            "old: an earlier place has one (source)");
  EXPECT_EQ(outcome({runtime("a", {12, 9}, 0), runtime("b", {12, 10}, 0)}),
            "b: the same place has a newer one (12.10)");
}

TEST(Ranking, WhatTheDriverCannotRunLosesButServesIfAlone) {
  Needs needs;
  needs.driver = {12, 2};
  EXPECT_EQ(outcome({runtime("13", {13, 0}, 0), runtime("12.9", {12, 9}, 1)}, needs),
            "12.9: the driver is too old to run it");
  EXPECT_TRUE(rank({runtime("13", {13, 0}, 0)}, needs).at(0).usable);
}

TEST(Ranking, RefusesUnknownMajorsButNoNewDriver) {
  EXPECT_EQ(outcome({runtime("10", {10, 2}, 0), runtime("14", {14}, 1)}),
            "none: CUDA 14 is not supported; this cuhitch knows 11 to 13");
  EXPECT_TRUE(rank({driver("700.1", 15, 0)}, {}).at(0).usable);
}

TEST(Ranking, TakesOnlyTheWantedVersionUnlessPinned) {
  Needs needs;
  needs.wanted = {12, 4};
  EXPECT_PRED2(contains, outcome({runtime("a", {12, 9}, 0), runtime("b", {12, 4}, 1)}, needs),
               "b: it is CUDA 12.9, and CUHITCH_CUDA_VERSION");
  EXPECT_TRUE(rank({file(Component::runtime, "p", {13}, 0, Tier::pin)}, needs).at(0).usable);
  needs.wanted = {11, 8};
  EXPECT_EQ(outcome({runtime("a", {11}, 0), runtime("b", {11, 8}, 1)}, needs),
            "b: its minor version cannot be known");
}

TEST(Ranking, NvrtcFollowsTheRuntimeUnlessAnotherIsLoaded) {
  Needs needs;
  needs.runtime_major = 12;
  EXPECT_EQ(outcome({nvrtc("13", {13, 0}, 0), nvrtc("12", {12, 4}, 1)}, needs),
            "12: its major version differs from the runtime's");
  EXPECT_EQ(outcome({file(Component::nvrtc, "13", {13, 0}, 0, Tier::process), nvrtc("12", {12}, 1)},
                    needs),
            "13: the process has loaded another copy already");
}

TEST(Ranking, EarliestNvrtcsAndThoseWithoutBuiltinsComeLast) {
  Needs needs;
  needs.runtime_major = 11;
  EXPECT_PRED2(contains, outcome({nvrtc("a", {11, 1}, 0), nvrtc("b", {12, 0}, 1)}, needs),
               "b: NVRTC 11.0 and 11.1");
  Finding bare = nvrtc("a", {12}, 0);
  bare.candidate.builtins_path.clear();
  EXPECT_EQ(outcome({bare, nvrtc("b", {11, 8}, 1)}), "b: its builtins library is not beside it");
}

TEST(Ranking, CompatDriverWinsOnlyIfItHelpsOrIsAskedFor) {
  Finding compat = driver("580.65", 13, 0, true);
  const Finding host = driver("535.1", 12, 1);
  Needs needs;
  needs.toolkit_major = 12;
  EXPECT_PRED2(contains, outcome({compat, host}, needs), "535.1: it is a forward-compatibility");
  needs.toolkit_major = 13;
  EXPECT_EQ(outcome({compat, host}, needs), "580.65: it is too old for every toolkit here");
  compat.tier = Tier::given;
  EXPECT_PRED2(contains, outcome({compat, host}), "580.65: an earlier place");
}

TEST(Ranking, DriverOfTheKernelModulesReleaseWins) {
  Needs needs;
  needs.kernel_release = "570.1";
  EXPECT_EQ(outcome({driver("575.2", 12, 0), driver("570.1", 12, 1)}, needs),
            "570.1: its release differs from the kernel module's");
}

class RandomCase {
 public:
  explicit RandomCase(unsigned seed) : random(seed) {
    const auto component = static_cast<Component>(CUHITCH_LIBRARY_DRIVER + below(3));
    for (int index = below(9); index >= 0; --index) {
      const int place = below(9);
      Finding finding = file(component, std::to_string(index), version(),
                             static_cast<std::size_t>(place), static_cast<Tier>(place));
      if (below(3) == 0) finding.flaw = {static_cast<Flaw::Kind>(1 + below(6)), "flawed"};
      if (below(4) == 0) finding.candidate.builtins_path.clear();
      finding.release = release();
      finding.is_compat = below(4) == 0;
      finding.is_guest_driver = below(4) == 0;
      finding.is_for_other_board = below(4) == 0;
      findings.push_back(finding);
    }
    if (component == Component::driver) {
      needs.toolkit_major = version().major;
      needs.kernel_release = release();
      return;
    }
    if (below(3) == 0) needs.wanted = {11 + below(3), below(3) - 1};
    needs.driver = version();
    if (component == Component::nvrtc) needs.runtime_major = version().major;
  }

  // The rule, stated apart from the ranking.
  [[nodiscard]] bool is_usable(const Finding& finding) const {
    const auto [major, minor] = finding.candidate.version;
    if (finding.flaw) return false;
    if (finding.candidate.component == Component::driver || major == 0) return true;
    if (major < 11 || major > 13) return false;
    if (finding.tier == Tier::pin || needs.wanted.major == 0) return true;
    return major == needs.wanted.major &&
           (minor < 0 || needs.wanted.minor < 0 || minor == needs.wanted.minor);
  }

  std::mt19937 random;
  std::vector<Finding> findings;
  Needs needs;

 private:
  int below(unsigned limit) { return static_cast<int>(random() % limit); }
  Version version() { return below(8) == 0 ? Version{} : Version{10 + below(5), below(4) - 1}; }
  std::string release() { return below(3) == 0 ? "" : std::to_string(570 + below(2)); }
};

Texts in_words(const std::vector<hitch::discovery::Verdict>& verdicts) {
  Texts words;
  for (const auto& verdict : verdicts) {
    words.push_back(verdict.finding.candidate.path + " " + verdict.reason);
  }
  return words;
}

TEST(RankingProperty, UnusableNeverWinsAndOrderNeverMatters) {
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCase sample(seed);
    const auto verdicts = rank(sample.findings, sample.needs);
    ASSERT_EQ(verdicts.size(), sample.findings.size());
    EXPECT_TRUE(std::ranges::is_partitioned(verdicts, &hitch::discovery::Verdict::usable));
    const int limit = sample.needs.driver.major;
    for (const auto& verdict : verdicts) {
      EXPECT_EQ(verdict.usable, sample.is_usable(verdict.finding));
      EXPECT_NE(verdict.reason, "");
      if (verdict.usable && limit != 0 && verdict.finding.candidate.version.major <= limit) {
        EXPECT_LE(verdicts[0].finding.candidate.version.major, limit);
      }
    }
    std::ranges::shuffle(sample.findings, sample.random);
    EXPECT_EQ(in_words(rank(sample.findings, sample.needs)), in_words(verdicts));
  }
}

}  // namespace
