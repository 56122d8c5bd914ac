// The real CUDA releases, of which the short run of tools/test has only one for each major.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "support/process.hpp"

namespace support {

// The path of a file such as "12.4/lib/libnvrtc.so.12". If its whole release is absent, this ends
// the test as skipped, so call it before the test forks.
inline std::string in_releases(const std::string& file) {
  const std::string folder = required_variable("CUHITCH_TEST_RELEASES") + "/";
  if (!std::filesystem::exists(folder + file.substr(0, file.find('/')))) {
    [] { GTEST_SKIP() << "needs a CUDA release that tools/test --all fetches"; }();
    // GoogleTest takes this to mean that the result is recorded already.
    throw testing::AssertionException({testing::TestPartResult::kSkip, "", 0, ""});
  }
  return folder + file;
}

}  // namespace support
