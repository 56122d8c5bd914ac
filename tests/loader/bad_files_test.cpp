// Files on which the system loader dies, blocks or misleads, made from a real cudart.
#include <sys/stat.h>

#include "discovery/images.hpp"
#include "loader/scenario.hpp"

namespace {

class BadFiles : public Scenario {
 protected:
  BadFiles() {
    put("opt/cuda/lib/libcudart.so.12", "12.4/lib/libcudart.so.12");
    root.make_folder("bad");
  }

  void expect_passed_over(const std::string& why) const {
    SCOPED_TRACE(why);
    run([&] {
      point("CUHITCH_PATH", {"bad"});
      EXPECT_EQ(load(runtime), "12.4 opt/cuda/lib/libcudart.so.12");
      EXPECT_PRED2(contains, reason(runtime, bad), why);
      EXPECT_FALSE(is_mapped("bad"));
    });
    run([&] {
      point("CUHITCH_RUNTIME", {bad});
      EXPECT_PRED2(contains, load(runtime), why);
    });
    std::filesystem::remove(root / bad);
  }

  void expect_passed_over(const std::string& content, const std::string& why) const {
    root.write(bad, content);
    expect_passed_over(why);
  }

  [[nodiscard]] std::string with(std::size_t offset, char byte) const {
    return std::string(real).replace(offset, 1, 1, byte);
  }

  const std::string bad = "bad/libcudart.so.12";
  const std::string real = support::read_whole_file(releases + "/12.9/lib/libcudart.so.12");
};

TEST_F(BadFiles, CutShort) {
  expect_passed_over("", "the file is empty");
  for (const std::size_t size : {std::size_t{32}, std::size_t{100}, real.size() / 2}) {
    expect_passed_over(real.substr(0, size), "truncated, at " + std::to_string(size) + " bytes");
  }
}

TEST_F(BadFiles, CutAfterItsLastSegmentStillServes) {
  root.write(bad, real.substr(0, real.size() - 100));
  run([&] {
    point("CUHITCH_PATH", {"bad"});
    EXPECT_EQ(load(runtime), "12.9 " + bad);
  });
}

TEST_F(BadFiles, RightSizeWithATailOfZeros) {
  std::string bytes = real.substr(0, real.size() / 2);
  bytes.resize(real.size());
  expect_passed_over(bytes, "the file is damaged");
}

TEST_F(BadFiles, ForAnotherMachine) {
  expect_passed_over(with(4, 1), "32-bit");
  expect_passed_over(with(18, static_cast<char>(real[18] == 62 ? 183 : 62)), "another processor");
  expect_passed_over(images::pe(), "another operating system");
}

TEST_F(BadFiles, NoLibraryAtAll) {
  expect_passed_over("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer");
  expect_passed_over("libcudart.so.12.9.79", "the file is not a library");
  expect_passed_over(support::read_whole_file("/bin/sh"), "a program");
}

TEST_F(BadFiles, AnotherLibrary) {
  expect_passed_over(support::read_whole_file(support::in_releases("conda/stub/lib/libcuda.so")),
                     "another library: libcuda.so.1");
  expect_passed_over(with(real.find("cudaRuntimeGetVersion"), '_'),
                     "it lacks cudaRuntimeGetVersion");
}

TEST_F(BadFiles, WithADependencyThatIsMissing) {
  expect_passed_over(with(real.find("libc.so.6") + 3, '_'), "the system cannot load it: lib_.so.6");
}

TEST_F(BadFiles, NoRegularFile) {
  ASSERT_EQ(mkfifo((root / bad).c_str(), 0600), 0);
  expect_passed_over("not a regular file");
  root.make_folder(bad);
  expect_passed_over("a folder");
  link(bad, "gone");
  expect_passed_over("a link to one that does not");
  link(bad, "libcudart.so.12");
  expect_passed_over("a link in a loop");
}

TEST_F(BadFiles, CutNvrtcAndCutBuiltinsLoseToAWholeOne) {
  const std::string whole =
      support::read_whole_file(support::in_releases("12.0/lib/libnvrtc.so.12"));
  root.write("a/libnvrtc.so.12", std::string_view(whole).substr(0, 1U << 20U));
  put("b/libnvrtc.so.12", "12.9/lib/libnvrtc.so.12");
  root.write("b/libnvrtc-builtins.so.12.9", real.substr(0, 5000));
  put_libraries("c", "12.0");
  run([&] {
    point("LD_LIBRARY_PATH", {"a", "b", "c"});
    EXPECT_EQ(load(nvrtc), "12.0 c/libnvrtc.so.12");
    EXPECT_PRED2(contains, reason(nvrtc, "a/libnvrtc.so.12"), "truncated");
    EXPECT_PRED2(contains, reason(nvrtc, "b/libnvrtc.so.12"), "its builtins");
  });
}

TEST_F(BadFiles, RuntimeIsRefusedOnlyWhereItWouldOpenACutDriverByItself) {
  root.write("bad/libcuda.so.1", real.substr(0, 5000));
  const auto expect_runtime = [&](const char* variable, const std::string& expected) {
    run([&] {
      point(variable, {"bad"});
      EXPECT_PRED2(contains, load(runtime), expected);
    });
  };
  expect_runtime("LD_LIBRARY_PATH", "would crash or hang on the damaged driver");
  expect_runtime("CUHITCH_PATH", "12.4 opt/cuda");
  put_driver("usr/lib64", 575);
  expect_runtime("LD_LIBRARY_PATH", "12.4 opt/cuda");
}

}  // namespace
