// The calls of <cuhitch/library.h>.
#include <fcntl.h>
#include <unistd.h>

#include <latch>
#include <map>
#include <thread>

#include "fakes/controls.h"
#include "loader/scenario.hpp"

namespace {

using Loading = Scenario;

cuhitch_library_info info_of(std::int32_t library) {
  cuhitch_library_info info{};
  info.struct_size = sizeof info;
  EXPECT_EQ(cuhitch_library_get_info(library, &info), CUHITCH_OK);
  return info;
}

TEST_F(Loading, AskingLoadsNothingAndEachLibraryComesApartAfterTheDriver) {
  put_fake_driver("usr/lib64");
  put_libraries("opt/cuda/lib", "12.9");
  run([&] {
    EXPECT_EQ(info_of(runtime).loaded, 0);
    EXPECT_EQ(info_of(runtime).path, nullptr);
    EXPECT_FALSE(is_mapped(""));
    EXPECT_EQ(cuhitch_has_function("nvrtcVersion"), 1);
    EXPECT_EQ(info_of(nvrtc).loaded, 1);
    EXPECT_EQ(info_of(driver).loaded, 1);
    EXPECT_FALSE(is_mapped("opt/cuda/lib/libcudart"));
  });
}

TEST_F(Loading, NeverInitialisesCuda) {
  put_fake_driver("usr/lib64");
  put_libraries("opt/cuda/lib", "12.9");
  run([&] {
    EXPECT_EQ(report(false).found.compile.outcome, hitch::doctor::Check::Outcome::passed);
    void* count = nullptr;
    ASSERT_EQ(cuhitch_library_get_symbol(driver, "fake_call_count", &count), CUHITCH_OK);
    EXPECT_EQ(reinterpret_cast<decltype(&fake_call_count)>(count)("cuInit"), 0);
  });
}

TEST_F(Loading, SettersOverrideVariablesAndNullUndoesThem) {
  put_libraries("a", "13.0");
  put_libraries("b", "12.9");
  run([&] {
    set_variable("CUHITCH_RUNTIME", "none");
    set_variable("CUHITCH_CUDA_VERSION", "13");
    point("CUHITCH_PATH", {"a"});
    ASSERT_EQ(cuhitch_library_pin(runtime, (root / "a/libcudart.so.13").c_str()), CUHITCH_OK);
    ASSERT_EQ(cuhitch_library_pin(nvrtc, "none"), CUHITCH_OK);
    EXPECT_PRED2(contains, load(nvrtc), "cuhitch_library_pin says \"none\"");
    ASSERT_EQ(cuhitch_library_pin(nvrtc, nullptr), CUHITCH_OK);
    ASSERT_EQ(cuhitch_search_set_cuda_version("12"), CUHITCH_OK);
    ASSERT_EQ(cuhitch_search_add_path((root / "b").c_str()), CUHITCH_OK);
    EXPECT_EQ(load(runtime), "13.0 a/libcudart.so.13");
    EXPECT_EQ(load(nvrtc), "12.9 b/libnvrtc.so.12");
  });
}

TEST_F(Loading, RelativePathIsFixedWhenGivenAndTheCurrentFolderIsNeverSearched) {
  put("here/libcudart.so.12", "12.9/lib/libcudart.so.12");
  put("here/nvidia/cu13/lib/libcudart.so.13", "13.0/lib/libcudart.so.13");
  run([&] {
    ASSERT_EQ(chdir((root / "here").c_str()), 0);
    for (const char* name : {"LD_LIBRARY_PATH", "PYTHONPATH", "CUDA_HOME"})
      set_variable(name, ":.");
    for (const char* path : {"", "."}) ASSERT_EQ(cuhitch_search_add_python_path(path), CUHITCH_OK);
    EXPECT_PRED2(contains, load(runtime), "no CUDA runtime was found");
    ASSERT_EQ(cuhitch_search_add_path("./nvidia/cu13"), CUHITCH_OK);
    ASSERT_EQ(chdir("/"), 0);
    EXPECT_EQ(load(runtime), "13.0 here/nvidia/cu13/lib/libcudart.so.13");
  });
}

TEST_F(Loading, ConfiguringAfterALoadIsAnError) {
  put_fake_driver("usr/lib64");
  put("p/nvidia/cu13/lib/libcudart.so.13", "13.0/lib/libcudart.so.13");
  run([&] {
    ASSERT_EQ(cuhitch_library_load(driver), CUHITCH_OK);
    EXPECT_EQ(cuhitch_library_pin(driver, "none"), CUHITCH_ERROR_ALREADY_LOADED);
    EXPECT_PRED2(contains, cuhitch_last_error(), root / "usr/lib64/libcuda.so.1");
    ASSERT_EQ(cuhitch_search_add_python_path((root / "p").c_str()), CUHITCH_OK);
    ASSERT_EQ(cuhitch_library_load(runtime), CUHITCH_OK);
    EXPECT_EQ(cuhitch_search_add_path("/a"), CUHITCH_ERROR_ALREADY_LOADED);
    EXPECT_EQ(cuhitch_search_add_python_path("/a"), CUHITCH_ERROR_ALREADY_LOADED);
    EXPECT_EQ(cuhitch_search_set_cuda_version("12"), CUHITCH_ERROR_ALREADY_LOADED);
    EXPECT_EQ(cuhitch_library_pin(nvrtc, "none"), CUHITCH_OK);
  });
}

TEST_F(Loading, FailureIsRememberedUntilAnExplicitLoad) {
  run([&] {
    std::int32_t count = 0;
    EXPECT_EQ(cuhitch_device_count(&count), CUHITCH_ERROR_LIBRARY_NOT_FOUND);
    put_fake_driver("usr/lib64");
    EXPECT_EQ(cuhitch_device_count(&count), CUHITCH_ERROR_LIBRARY_NOT_FOUND);
    EXPECT_EQ(cuhitch_library_load(driver), CUHITCH_OK);
    EXPECT_EQ(cuhitch_device_count(&count), CUHITCH_OK);
    EXPECT_EQ(count, 1);
  });
}

TEST_F(Loading, BadArgumentsAreNamed) {
  run([&] {
    EXPECT_PRED2(contains, load(0), "library is 0");
    EXPECT_EQ(cuhitch_library_pin(200, "none"), CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(cuhitch_library_pin(driver, ""), CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(cuhitch_library_get_info(driver, nullptr), CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(cuhitch_search_add_path(nullptr), CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(cuhitch_search_add_python_path(nullptr), CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(cuhitch_search_set_cuda_version("new"), CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_PRED2(contains, cuhitch_last_error(), "version is \"new\"");
  });
}

TEST_F(Loading, LogsNothingUntilAsked) {
  put_stub("usr/lib64/libcuda.so.1");
  run([&] {
    const auto log_of_a_load = [&] {
      const int saved = dup(STDERR_FILENO);
      dup2(creat((root / "log").c_str(), 0600), STDERR_FILENO);
      cuhitch_library_load(driver);
      dup2(saved, STDERR_FILENO);
      return support::read_whole_file(root / "log");
    };
    EXPECT_EQ(log_of_a_load(), "");
    ASSERT_EQ(cuhitch_log_set(CUHITCH_LOG_SEARCH), CUHITCH_OK);
    const std::string log = log_of_a_load();
    EXPECT_PRED2(contains, log, "driver: passed over " + root / "usr/lib64/libcuda.so.1");
    EXPECT_PRED2(contains, log, "driver: no usable CUDA driver was found");
  });
}

using Threads = Scenario;

TEST_F(Threads, ThatLoadAndConfigureAtOnceAgreeOnOneSet) {
  put_fake_driver("usr/lib64");
  put_stub("stub/libcuda.so.1");
  put_libraries("opt/cuda/lib", "12.0");
  const std::map<std::int32_t, std::string> expected{{driver, "13.0 usr/lib64/libcuda.so.1"},
                                                     {runtime, "12.0 opt/cuda/lib/libcudart.so.12"},
                                                     {nvrtc, "12.0 opt/cuda/lib/libnvrtc.so.12"}};
  const auto work = [&](std::int32_t index) {
    if (index % 4 == 0) {
      const cuhitch_status status = cuhitch_search_add_path(root.path().c_str());
      EXPECT_TRUE(status == CUHITCH_OK || status == CUHITCH_ERROR_ALREADY_LOADED);
    }
    if (index % 2 == 1) {
      EXPECT_EQ(cuhitch_has_function(index < 6 ? "cudaMalloc" : "nvrtcVersion"), 1);
    }
    for (std::int32_t step = 0; step < 3; ++step) {
      const std::int32_t library = driver + ((index + step) % 3);
      EXPECT_EQ(load(library), expected.at(library));
    }
  };
  for (int round = 0; round < 5; ++round) {
    run([&] {
      point("LD_LIBRARY_PATH", {"stub"});
      constexpr std::int32_t count = 12;
      std::latch start(count);
      std::vector<std::jthread> threads;
      threads.reserve(count);
      for (std::int32_t index = 0; index < count; ++index) {
        threads.emplace_back([&, index] {
          start.arrive_and_wait();
          work(index);
        });
      }
    });
  }
}

}  // namespace
