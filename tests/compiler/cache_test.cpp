#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "compiler/with_nvrtc.hpp"

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming)
extern "C" {

decltype(write) __real_write;
decltype(pthread_create) __real_pthread_create;

ssize_t __wrap_write(int descriptor, const char* bytes, std::size_t size) {
  if (!with_nvrtc::halfway_through_an_entry ||
      !std::string_view(bytes, size).starts_with("CUHITCHK")) {
    return __real_write(descriptor, bytes, size);
  }
  const ssize_t written = __real_write(descriptor, bytes, size / 2);
  with_nvrtc::halfway_through_an_entry();
  return written;
}

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                          void* argument) {
  if (with_nvrtc::before_each_thread) with_nvrtc::before_each_thread();
  return __real_pthread_create(thread, attributes, run, argument);
}
}
// NOLINTEND(*-reserved-identifier,readability-identifier-naming)

namespace with_nvrtc {
namespace {

constexpr uid_t nobody = 65534;

std::vector<fs::path> files_ending(const std::string& extension) {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator("cache")) {
    if (file.extension() == extension) files.push_back(file);
  }
  return files;
}

// Whether it came from the cache. It must be right either way.
bool hits() {
  const Program program = build(storing("70001"));
  EXPECT_TRUE(stores(program, 70001));
  return is_cached(program);
}

NVRTC_TEST(Hit, GivesAllThatTheCompileGaveAndLoadsNoNvrtc) {
  const auto outputs = [](const Program& program) {
    return program.cubin() + program.ptx() + program.log() + program.lowered_name("t<1>") +
           program.info().arch + std::to_string(program.info().nvrtc_minor);
  };
  const std::string source = "#warning kept\ntemplate <int> __global__ void t() {}";
  const int status = in_child([&] {
    folder.write("outputs", outputs(build(source, {.names = {"t<1>"}})));
    return is_mapped("libnvrtc");
  });
  ASSERT_EQ(status, 0);
  const Program program = build(source, {.names = {"t<1>"}});
  EXPECT_TRUE(is_cached(program));
  EXPECT_TRUE(outputs(program) == support::read_whole_file("outputs"));
  EXPECT_PRED2(contains, program.log(), "kept");
  EXPECT_FALSE(is_mapped("libnvrtc"));
}

// Some releases give other bytes each time for this one, so a key must not hold any output.
NVRTC_TEST(Hit, ComesForAnEmptySourceToo) {
  EXPECT_FALSE(is_cached(build("")));
  EXPECT_TRUE(is_cached(build("")));
}

NVRTC_TEST(Cache, IsOnByDefaultInTheUsersFolder) {
  support::unset_variable("CUHITCH_CACHE_DIR");
  support::unset_variable("XDG_CACHE_HOME");
  set_variable("HOME", folder.path());
  EXPECT_FALSE(hits());
  EXPECT_TRUE(hits());
  EXPECT_TRUE(fs::exists(".cache/cuhitch/cuhitch-tally"));
  set_variable("XDG_CACHE_HOME", folder / "xdg");
  EXPECT_FALSE(hits());
  EXPECT_TRUE(fs::exists("xdg/cuhitch/cuhitch-tally"));
}

NVRTC_TEST(Cache, WhenOffIsNeitherReadNorWritten) {
  const CompileSettings no_cache{.flags = CUHITCH_COMPILE_NO_CACHE};
  build(storing("70001"), no_cache);
  EXPECT_FALSE(hits());
  EXPECT_FALSE(is_cached(build(storing("70001"), no_cache)));
  for (const char* limit : {"0", "lots"}) {
    set_variable("CUHITCH_CACHE_MAX_MB", limit);
    EXPECT_FALSE(hits());
    build(storing("2"));
  }
  EXPECT_EQ(files_ending(".cuhitch").size(), 1U);
}

NVRTC_TEST(Cache, ReplacesADamagedEntry) {
  hits();
  const fs::path entry = files_ending(".cuhitch").at(0);
  std::fstream(entry, std::ios::in | std::ios::out).seekp(200) << "damage";
  EXPECT_FALSE(hits());
  EXPECT_TRUE(hits());

  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), S_IRWXU), 0);
  EXPECT_FALSE(hits());
  EXPECT_TRUE(hits());

  fs::remove(entry);
  fs::create_directory(entry);
  EXPECT_FALSE(hits());
  EXPECT_TRUE(files_ending(".cuhitch-part").empty());
}

NVRTC_TEST(Cache, ThatCannotBeMadeOrIsFullIsAMiss) {
  folder.write("cache", "");
  EXPECT_FALSE(hits());
  fs::remove("cache");
  const rlimit small{1000, 1000};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  EXPECT_FALSE(hits());
  EXPECT_FALSE(hits());
  EXPECT_TRUE(files_ending(".cuhitch-part").empty());
}

NVRTC_TEST(Cache, ThatIsReadOnlyStillHits) {
  // No mode stops root.
  if (geteuid() == 0) {
    pin_a_copy(folder);
    for (const fs::path& file : fs::recursive_directory_iterator(".")) {
      ASSERT_EQ(chown(file.c_str(), nobody, nobody), 0);
    }
    ASSERT_EQ(chown(".", nobody, nobody), 0);
    ASSERT_EQ(setuid(nobody), 0);
  }
  hits();
  fs::permissions("cache", fs::perms::owner_write, fs::perm_options::remove);
  EXPECT_TRUE(hits());
  build(storing("2"));
  EXPECT_FALSE(is_cached(build(storing("2"))));
  EXPECT_EQ(cuhitch_cache_clear(), CUHITCH_ERROR_FILE);
  fs::permissions("cache", fs::perms::owner_all);
}

NVRTC_TEST(Cache, IsPrivateAndTrustsNothingThatOthersCouldWrite) {
  umask(0);
  // Root shares a folder that it names.
  set_variable("CUHITCH_CACHE_DIR", "");
  set_variable("XDG_CACHE_HOME", folder.path());
  hits();
  fs::rename("cuhitch", "cache");
  set_variable("CUHITCH_CACHE_DIR", folder / "cache");
  const fs::path entry = files_ending(".cuhitch").at(0);
  EXPECT_EQ(fs::status("cache").permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);

  fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(hits());
  // Only root can give a file away.
  if (chown(entry.c_str(), nobody, nobody) == 0) {
    EXPECT_FALSE(hits());
  }
  EXPECT_TRUE(hits());

  fs::permissions("cache", fs::perms::group_write, fs::perm_options::add);
  EXPECT_FALSE(hits());
  build(storing("2"));
  EXPECT_EQ(files_ending(".cuhitch").size(), 1U);
}

TEST(Cache, ThatRootFilledServesOtherUsers) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can fill it";
  run([](const support::TemporaryFolder& folder) {
    umask(022);
    pin_a_copy(folder);
    fs::permissions(".", fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
    EXPECT_FALSE(hits());
    ASSERT_EQ(setuid(nobody), 0);
    EXPECT_TRUE(hits());
    EXPECT_TRUE(stores(build(storing("70002")), 70002));
  });
}

// All of them have written half of the same entry before any goes on or is killed.
NVRTC_TEST(Cache, Serves32ColdProcessesThoughSomeAreKilledInMidWrite) {
  constexpr int count = 32;
  const auto is_victim = [](int rank) { return rank % 4 == 0; };
  const auto cubin_file = [](int rank) { return std::to_string(rank) + ".cubin"; };
  auto* writing = new (mmap(nullptr, sizeof(std::atomic<int>), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0)) std::atomic<int>(0);
  const auto be_rank = [&](int rank) {
    alarm(200);
    halfway_through_an_entry = [&] {
      for (++*writing; *writing < count;)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      if (is_victim(rank)) raise(SIGKILL);
    };
    const Program first = build(storing("70001"));
    const Program again = build(storing("70001"));
    folder.write(cubin_file(rank), first.cubin());
    return is_cached(again) && again.cubin() == first.cubin();
  };
  std::vector<pid_t> ranks;
  for (int rank = 0; rank < count; ++rank) {
    ranks.push_back(fork());
    if (ranks.back() == 0) std::_Exit(be_rank(rank) ? 0 : 1);
  }
  const std::string right = build(storing("70001"), {.flags = CUHITCH_COMPILE_NO_CACHE}).cubin();
  for (int rank = 0; rank < count; ++rank) {
    int status = -1;
    waitpid(ranks[rank], &status, 0);
    EXPECT_EQ(status, is_victim(rank) ? SIGKILL : 0) << rank;
    EXPECT_TRUE(is_victim(rank) || support::read_whole_file(cubin_file(rank)) == right) << rank;
  }
  EXPECT_TRUE(hits());
  EXPECT_EQ(files_ending(".cuhitch").size(), 1U);
  EXPECT_EQ(files_ending(".cuhitch-part").size(), 8U);
  EXPECT_EQ(cuhitch_cache_clear(), CUHITCH_OK);
  EXPECT_TRUE(fs::is_empty("cache"));
}

}  // namespace
}  // namespace with_nvrtc
