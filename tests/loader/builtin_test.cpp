// The built-in runtime's place in the search.
#include <cuda_runtime_api.h>

#include "loader/scenario.hpp"

namespace {

class TheBuiltinRuntime : public Scenario {
 protected:
  static std::string refusal() {
    EXPECT_EQ(cudaGetSymbolSize(nullptr, nullptr), cudaErrorSharedObjectSymbolNotFound);
    return cuhitch_last_error();
  }
};

TEST_F(TheBuiltinRuntime, ServesWhereThereIsOnlyADriver) {
  put_driver("usr/lib64", 575);
  run([&] {
    EXPECT_EQ(load(runtime), "12.9 builtin");
    EXPECT_PRED2(contains, refusal(), "cudaGetSymbolSize: needs NVIDIA's cudart");
    EXPECT_PRED2(contains, refusal(), "pip install nvidia-cuda-runtime");
    const auto found = report(false, CUHITCH_REPORT_REQUIRE_RUNTIME);
    EXPECT_EQ(codes(found), "no-nvrtc");
    EXPECT_PRED2(contains, hitch::doctor::to_text(found), "Runtime    12.9     builtin");
  });
}

TEST_F(TheBuiltinRuntime, LosesToEveryCudartThatTheDriverRuns) {
  put_driver("usr/lib64", 595);
  put_libraries("opt/cuda/lib", "11.8");
  run([&] {
    EXPECT_EQ(load(runtime), "11 opt/cuda/lib/libcudart.so.11.0");
    EXPECT_FALSE(contains(hitch::doctor::to_text(report(false)), " builtin "));
  });
}

TEST_F(TheBuiltinRuntime, BeatsACudartThatIsTooNewOrBroken) {
  put_driver("usr/lib64", 575);
  put_libraries("opt/cuda/lib", "13.0");
  root.write("usr/local/cuda/lib64/libcudart.so.12", "");
  run([&] {
    EXPECT_EQ(load(runtime), "12.9 builtin");
    EXPECT_PRED2(contains, refusal(), "libcudart.so.13 (the driver is too old to run it)");
  });
}

TEST_F(TheBuiltinRuntime, IsPinnedByItsName) {
  put_driver("usr/lib64", 595);
  put_libraries("opt/cuda/lib", "13.0");
  run([&] {
    set_variable("CUHITCH_RUNTIME", " Builtin ");
    EXPECT_EQ(load(runtime), "13.2 builtin");
    EXPECT_PRED2(contains, refusal(), "CUHITCH_RUNTIME says \"builtin\"; remove that");
  });
  run([&] {
    EXPECT_EQ(cuhitch_library_pin(runtime, "builtin"), CUHITCH_OK);
    EXPECT_EQ(load(runtime), "13.2 builtin");
    EXPECT_EQ(cuhitch_library_pin(runtime, nullptr), CUHITCH_ERROR_ALREADY_LOADED);
  });
}

TEST_F(TheBuiltinRuntime, StandsInForNoPinAndNoMajorThatIsAskedFor) {
  put_driver("usr/lib64", 575);
  run([&] {
    set_variable("CUHITCH_RUNTIME", "none");
    EXPECT_PRED2(contains, load(runtime), "says \"none\"");
    point("CUHITCH_RUNTIME", {"gone.so"});
    EXPECT_PRED2(contains, load(runtime), "gone.so, which cannot be used");
    support::unset_variable("CUHITCH_RUNTIME");
    EXPECT_EQ(cuhitch_library_load_major(runtime, 12), CUHITCH_ERROR_LIBRARY_NOT_FOUND);
    EXPECT_EQ(load(runtime), "12.9 builtin");
    EXPECT_EQ(cuhitch_library_load_major(runtime, 12), CUHITCH_ERROR_ALREADY_LOADED);
  });
}

TEST_F(TheBuiltinRuntime, AsksForADriverWhereThereIsNone) {
  for (const char* pin : {"", "builtin"}) {
    run([&] {
      set_variable("CUHITCH_RUNTIME", pin);
      EXPECT_PRED2(contains, load(runtime), "Most cuda* calls need only a driver");
      EXPECT_EQ(codes(report(false)), "no-driver no-nvrtc no-runtime");
    });
  }
}

TEST_F(TheBuiltinRuntime, LeavesTheChoiceOfOtherLibrariesOpen) {
  put_driver("usr/lib64", 595);
  put("old/libnvrtc.so.12", "12.9/lib/libnvrtc.so.12");
  put("old/libnvrtc-builtins.so.12.9", "12.9/lib/libnvrtc-builtins.so.12.9");
  put("opt/cuda/lib/libnvrtc.so.13", "13.0/lib/libnvrtc.so.13");
  put("opt/cuda/lib/libnvrtc-builtins.so.13.0", "13.0/lib/libnvrtc-builtins.so.13.0");
  run([&] {
    EXPECT_EQ(load(runtime), "13.2 builtin");
    EXPECT_EQ(cuhitch_search_add_path((root / "old").c_str()), CUHITCH_OK);
    EXPECT_EQ(load(nvrtc), "12.9 old/libnvrtc.so.12");
  });
}

}  // namespace
