// Every problem code, from a machine that has that problem.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fakes/controls.h"
#include "loader/scenario.hpp"

namespace {

using hitch::doctor::Report;

class Doctor : public Scenario {
 protected:
  static void expect(const Report& report, const std::string& expected, const std::string& words) {
    ASSERT_EQ(codes(report), expected) << to_text(report);
    EXPECT_PRED2(contains, report.problems[0].message + " " + report.problems[0].advice, words);
  }
};

TEST_F(Doctor, MachineWithNothingPassesUnlessSomethingIsRequired) {
  run([&] {
    expect(report(), "no-driver no-nvrtc no-runtime", "install NVIDIA's driver");
    EXPECT_TRUE(report().passed);
    EXPECT_FALSE(report(true, CUHITCH_REPORT_REQUIRE_NVRTC).passed);
  });
}

TEST_F(Doctor, BadPin) {
  put_fake_driver("usr/lib64");
  run([&] {
    point("CUHITCH_DRIVER", {"gone.so"});
    expect(report(), "bad-pin no-nvrtc no-runtime", "CUHITCH_DRIVER names " + root / "gone.so");
  });
}

TEST_F(Doctor, StubAlonePinnedOrAlreadyLoaded) {
  const std::string stub = "lib/libcuda.so.1";
  put_stub(stub);
  for (const std::string variable : {"LD_LIBRARY_PATH", "CUHITCH_DRIVER"}) {
    run([&] {
      point(variable, {variable == "CUHITCH_DRIVER" ? stub : "lib"});
      expect(report(), "stub-driver no-nvrtc no-runtime", "The only driver found is a stub");
    });
  }
  put_fake_driver("usr/lib64");
  run([&] {
    ASSERT_NE(dlopen((root / stub).c_str(), RTLD_NOW), nullptr);
    expect(report(), "stub-driver no-nvrtc", "The process has loaded a stub");
  });
}

TEST_F(Doctor, NoDeviceIsToldFromHiddenDevices) {
  put_fake_driver("usr/lib64");
  run([&] {
    set_variable("FAKE_CUDA_DEVICES", "0");
    expect(report(), "no-device no-nvrtc", "finds no GPU");
    EXPECT_TRUE(report().passed);
    EXPECT_FALSE(report(true, CUHITCH_REPORT_REQUIRE_GPU).passed);
    for (const std::string list : {"", "-1", "7", "GPU-1234"}) {
      set_variable("CUDA_VISIBLE_DEVICES", list);
      expect(report(), "devices-hidden no-nvrtc", "is \"" + list + "\"");
    }
    set_variable("CUDA_VISIBLE_DEVICES", "0,1");
    expect(report(), "no-device no-nvrtc", "nvidia-smi");
  });
}

TEST_F(Doctor, DriverAndKernelModuleThatDiffer) {
  put_fake_driver("usr/lib64", "580.65.06");
  put_kernel_module("575.57.08");
  for (const char* code : {"803", "804", "100"}) {
    run([&] {
      set_variable("FAKE_CUDA_INIT_RESULT", code);
      expect(report(), "driver-mismatch no-nvrtc",
             "release 580.65.06, but the loaded kernel module is 575.57.08. Reboot");
    });
  }
}

TEST_F(Doctor, CompatDriverThatIsRefused) {
  put_fake_driver("kit/compat");
  put_kernel_module("595.45.04");
  const auto expect_refusal = [&](const char* code, const char* words) {
    run([&] {
      point("CUHITCH_PATH", {"kit/compat"});
      set_variable("FAKE_CUDA_INIT_RESULT", code);
      expect(report(), "compat-refused no-nvrtc", words);
      EXPECT_FALSE(report().passed);
    });
  };
  expect_refusal("803", "does not fit the kernel module");
  expect_refusal("804", "does not support this GPU");
}

TEST_F(Doctor, AnyOtherFailureToStart) {
  put_fake_driver("usr/lib64");
  run([&] {
    set_variable("FAKE_CUDA_INIT_RESULT", "999");
    expect(report(), "init-failed no-nvrtc", "CUDA_ERROR_UNKNOWN");
    EXPECT_FALSE(report().passed);
  });
}

TEST_F(Doctor, DriverTooOldForTheToolkit) {
  put_driver("usr/lib64", 575);
  put_libraries("opt/cuda/lib", "13.0");
  run([&] {
    const Report found = report(false, CUHITCH_REPORT_REQUIRE_RUNTIME);
    expect(found, "driver-too-old missing-headers", "up to 12.9, which is too old for NVRTC 13.0");
    EXPECT_TRUE(found.passed) << "the built-in runtime serves";
  });
  run([&] {
    point("CUHITCH_RUNTIME", {"opt/cuda/lib/libcudart.so.13"});
    const Report found = report(false, CUHITCH_REPORT_REQUIRE_RUNTIME);
    expect(found, "driver-too-old missing-headers",
           "up to 12.9, which is too old for CUDA runtime 13.0 and NVRTC 13.0");
    EXPECT_FALSE(found.passed);
  });
}

TEST_F(Doctor, GpuTooOldUnlessAnotherNvrtcKnowsIt) {
  put_fake_driver("usr/lib64");
  put_libraries("usr/local/cuda/lib64", "13.0");
  run([&] {
    set_variable("FAKE_CUDA_CAPABILITY", "61");
    expect(report(), "gpu-too-old missing-headers", "Device 0 (sm_61) is too old");
  });
  put_libraries("opt/cuda/lib", "12.9");
  run([&] {
    set_variable("FAKE_CUDA_CAPABILITY", "61");
    EXPECT_EQ(report().found.compile.detail, "saxpy for sm_61, with NVRTC 12.9");
  });
}

TEST_F(Doctor, GpuTooNew) {
  put_fake_driver("usr/lib64");
  put_libraries("opt/cuda/lib", "12.4");
  run([&] {
    set_variable("FAKE_CUDA_CAPABILITY", "120");
    const Report found = report();
    EXPECT_EQ(codes(found), "launch-failed gpu-too-new missing-headers");
    EXPECT_PRED2(contains, found.problems.at(1).message, "too new for NVRTC 12.4");
    EXPECT_PRED2(contains, found.problems.at(1).message, "PTX for compute_90");
  });
}

// The fake driver's kernels do nothing.
TEST_F(Doctor, LaunchWithWrongNumbersFails) {
  put_fake_driver("usr/lib64");
  put_toolkit("opt/cuda", "12.9");
  run([&] {
    const Report found = report();
    expect(found, "launch-failed", "did not run right");
    EXPECT_EQ(found.found.launch.detail, "saxpy ran, but its result 0 is wrong");
    EXPECT_FALSE(found.passed);
    void* live = nullptr;
    ASSERT_EQ(cuhitch_library_get_symbol(driver, "fake_live_objects", &live), CUHITCH_OK);
    EXPECT_EQ(reinterpret_cast<decltype(&fake_live_objects)>(live)(), 0);
  });
}

TEST_F(Doctor, BuiltinsThatAreAbsentOrDamaged) {
  put("opt/cuda/lib/libnvrtc.so.11.2", "11.8/lib/libnvrtc.so.11.2");
  run([&] {
    const Report found = report();
    EXPECT_EQ(codes(found), "missing-builtins no-driver missing-headers no-runtime");
    EXPECT_FALSE(found.passed);
  });
  root.write("opt/cuda/lib/libnvrtc-builtins.so.11.8", "");
  run([&] { expect(report(), "missing-builtins no-driver no-runtime", "the file is empty"); });
}

TEST_F(Doctor, HeadersThatAreIncomplete) {
  put_libraries("opt/cuda/lib", "12.9");
  root.write("opt/cuda/include/cuda_fp16.h", "#include \"cuda_fp16.hpp\"\n");
  run([&] {
    const Report found = report();
    ASSERT_EQ(codes(found), "no-driver missing-headers");
    EXPECT_PRED2(contains, found.problems[1].message, "cuda_fp16.hpp");
    EXPECT_TRUE(found.passed);
  });
}

// No real NVRTC fails on so simple a kernel.
TEST_F(Doctor, CompileThatFails) {
  put_libraries("opt/cuda/lib", "12.0");
  run([&] {
    auto found = hitch::doctor::examine(false);
    found.compile = {hitch::doctor::Check::Outcome::failed, "",
                     cuhitch_status_make(CUHITCH_DOMAIN_NVRTC, 11)};
    const Report concluded = conclude(found, 0);
    expect(concluded, "compile-failed no-driver missing-headers", "NVRTC 12.0 could not compile");
    EXPECT_FALSE(concluded.passed);
  });
}

TEST_F(Doctor, ForkAfterInitialisationButNotBefore) {
  put_fake_driver("usr/lib64");
  const auto child_reports = [](const std::string& expected) {
    const pid_t child = fork();
    if (child == 0) _exit(codes(report()) == expected ? 0 : 1);
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
  };
  run([&] {
    EXPECT_EQ(codes(report(false)), "no-nvrtc");
    EXPECT_TRUE(child_reports("no-nvrtc"));
    EXPECT_EQ(report().found.devices.size(), 1U);
    EXPECT_TRUE(child_reports("forked no-nvrtc"));
  });
  run([&] {
    void* init = nullptr;
    ASSERT_EQ(cuhitch_library_get_symbol(driver, "cuInit", &init), CUHITCH_OK);
    ASSERT_EQ(reinterpret_cast<int (*)(unsigned)>(init)(0), 0);
    EXPECT_TRUE(child_reports("forked no-nvrtc")) << "another library initialised it";
  });
}

TEST_F(Doctor, InterfaceChecksItsArgumentsAndLeavesTheLastErrorAlone) {
  run([&] {
    cuhitch_report handle = 0;
    EXPECT_EQ(cuhitch_report_create(1U << 20U, &handle), CUHITCH_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(cuhitch_report_create(CUHITCH_REPORT_NO_INIT | CUHITCH_REPORT_REQUIRE_GPU, &handle),
              CUHITCH_ERROR_INVALID_ARGUMENT);
    const std::string error = cuhitch_last_error();
    ASSERT_EQ(cuhitch_report_create(0, &handle), CUHITCH_OK);
    EXPECT_EQ(cuhitch_last_error(), error);
    std::string json(10, ' ');
    std::uint64_t size = 0;
    EXPECT_EQ(cuhitch_report_get_json(handle, json.data(), json.size(), &size),
              CUHITCH_ERROR_OUTPUT_TOO_SMALL);
    json.resize(size + 1);
    EXPECT_EQ(cuhitch_report_get_json(handle, json.data(), json.size(), &size), CUHITCH_OK);
    EXPECT_PRED2(contains, json, "\"code\": \"no-driver\"");
    EXPECT_EQ(cuhitch_report_destroy(handle), CUHITCH_OK);
    std::int32_t passed = 1;
    EXPECT_EQ(cuhitch_report_get_passed(handle, &passed), CUHITCH_ERROR_INVALID_HANDLE);
  });
}

TEST(Manual, HasARowForEachProblemCodeInOrderAndNoOther) {
  std::string expected;
  for (const auto& kind : hitch::doctor::problem_kinds()) expected.append(kind.code).append(" ");
  std::ifstream page(support::required_variable("CUHITCH_TEST_DOCTOR_PAGE"));
  std::string documented;
  bool is_in_table = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) is_in_table = line == "## Problems";
    if (is_in_table && line.starts_with("| `")) {
      documented += line.substr(3, line.find('`', 3) - 3) + " ";
    }
  }
  EXPECT_EQ(documented, expected);
}

}  // namespace
