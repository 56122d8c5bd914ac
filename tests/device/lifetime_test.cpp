// Faults, forks and exits, each in a process of its own.
#include <csignal>
#include <cstdlib>

#include "device/calls.hpp"

namespace on_device {
namespace {

using Lifetime = InChild;

// Queues a kernel that faults, and gives the code that the driver then has for everything.
CUresult cause_fault(Maker& maker, cuhitch_stream stream) {
  if (is_fake()) {
    FAKE(fake_fault)(CUDA_ERROR_LAUNCH_FAILED);
    return CUDA_ERROR_LAUNCH_FAILED;
  }
  const std::string ptx =
      ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry stop() {\n trap;\n}\n";
  const cuhitch_module module =
      maker.make(cuhitch_module_destroy, cuhitch_module_load_image, ptx.data(), ptx.size());
  const cuhitch_kernel kernel =
      maker.make(cuhitch_kernel_destroy, cuhitch_module_get_kernel, module, "stop");
  const cuhitch_launch_config config{
      sizeof config, {1, 1, 1}, {1, 1, 1}, 0, stream, nullptr, 0, 0, 0, nullptr, 0};
  EXPECT_OK(cuhitch_kernel_launch(kernel, &config, nullptr, 0));
  return cuCtxSynchronize();
}

// Beside those of make_objects, a buffer of each kind that is released in a way of its own.
Objects make_everything(Maker& maker, std::array<Page, 2>& pages) {
  const Objects objects = make_objects(maker, pages[0]);
  maker.new_buffer(4, CUHITCH_MEMORY_PINNED);
  maker.buffer_from(cuhitch_buffer_register, &pages[1], 4, 0);
  maker.buffer_from(cuhitch_buffer_wrap, objects.address, 4);
  maker.buffer_from(cuhitch_buffer_create_async, objects.pool, 4, objects.stream);
  return objects;
}

TEST_F(Lifetime, AfterAFaultWaitsAndQueriesFailAndReleasesSucceed) {
  support::in_fresh_process([&] {
    std::array<Page, 2> pages;
    const Objects objects = make_everything(*this, pages);
    const cuhitch_buffer pooled = buffer_from(cuhitch_buffer_create_async, 0, 4, objects.stream);
    const cuhitch_status fault = from_driver(cause_fault(*this, objects.stream));
    ASSERT_NE(fault, CUHITCH_OK);
    std::int32_t done = 0;
    EXPECT_GIVES(cuhitch_stream_query(objects.stream, &done), fault);
    EXPECT_GIVES(cuhitch_event_query(objects.event, &done), fault);
    EXPECT_GIVES(cuhitch_stream_synchronize(objects.stream), fault);
    EXPECT_GIVES(cuhitch_device_synchronize(0), fault);
    for (const Call& call : calls) {
      if (const cuhitch_status status = call(objects)) {
        EXPECT_GIVES(status, fault) << call.name;
      }
    }
    EXPECT_OK(cuhitch_buffer_destroy_async(pooled, objects.stream));
    destroy_all();
    // Whether a reset helps is up to the driver, and the status must tell.
    if (const cuhitch_status reset = cuhitch_device_reset(0); !is_fake() && reset != CUHITCH_OK) {
      EXPECT_GIVES(reset, fault, "the process must restart");
      return;
    }
    EXPECT_EQ(content_of(new_buffer_of({1})), Bytes{1});
    destroy_all();
    if (!is_fake()) return;
    EXPECT_EQ(FAKE(fake_live_objects)(), 0);
  });
}

#ifndef _WIN32

void expect_to_pass_in_fork(const std::function<void()>& scenario) {
  EXPECT_EQ(result_in_fork([&] {
              scenario();
              return testing::Test::HasFailure() ? 1 : 0;
            }),
            0);
}

TEST_F(Lifetime, InAForkedChildCallsSayWhyTheyFailAndReleasesDoNothing) {
  support::in_fresh_process([&] {
    std::array<Page, 2> pages;
    const Objects objects = make_everything(*this, pages);
    const cuhitch_buffer kept = new_buffer_of({1, 2});
    expect_to_pass_in_fork([&] {
      for (const Call& call : calls) EXPECT_GIVES(call(objects), CUHITCH_ERROR_FORKED, "fork");
      EXPECT_GIVES(cuhitch_device_reset(0), CUHITCH_ERROR_FORKED);
      const int live = is_fake() ? FAKE(fake_live_objects)() : 0;
      destroy_all();
      EXPECT_EQ(is_fake() ? FAKE(fake_live_objects)() : 0, live);
    });
    EXPECT_EQ(content_of(kept), (Bytes{1, 2}));
    destroy_all();
  });
}

TEST_F(Lifetime, AForkAfterLoadingWorksAndOneAfterAnotherLibrarysInitSaysWhyNot) {
  support::in_fresh_process([&] {
    ASSERT_OK(cuhitch_library_load(CUHITCH_LIBRARY_DRIVER));
    expect_to_pass_in_fork([&] { EXPECT_EQ(content_of(new_buffer_of({1})), Bytes{1}); });
    ASSERT_OK(cuInit(0));
    expect_to_pass_in_fork(
        [] { EXPECT_GIVES(cuhitch_device_set_current(0), CUHITCH_ERROR_FORKED); });
  });
}

bool says_available() {
  std::int32_t available = -1;
  EXPECT_OK(cuhitch_device_is_available(&available));
  return available == 1;
}

TEST_F(Lifetime, AskingForAGpuSpoilsNoForkAndIsAnsweredAfreshInAChild) {
  support::in_fresh_process([&] {
    // As in a server that reaps its own children.
    (void)std::signal(SIGCHLD, SIG_IGN);
    EXPECT_TRUE(says_available());
    (void)std::signal(SIGCHLD, SIG_DFL);
    expect_to_pass_in_fork([&] { EXPECT_EQ(content_of(new_buffer_of({1})), Bytes{1}); });
    ASSERT_OK(cuInit(0));
    expect_to_pass_in_fork([] { EXPECT_FALSE(says_available()); });
    EXPECT_TRUE(says_available());
  });
}

TEST_F(Lifetime, ADriverThatLoadsButCannotStartIsNotAvailable) {
  support::in_fresh_process([] {
    support::set_variable("CUDA_VISIBLE_DEVICES", "");
    support::set_variable("FAKE_CUDA_INIT_RESULT", "100");
    EXPECT_FALSE(says_available());
    EXPECT_FALSE(says_available());
  });
}

TEST_F(Lifetime, ReleasesDuringExitAreHarmless) {
  support::in_fresh_process([] {
    static std::array<Page, 2> pages;
    static auto& early = *new Maker;
    static auto& late = *new Maker;
    static Objects objects;
    // Handlers run in reverse, so this one comes after the driver has shut down.
    std::atexit([] {
      for (const Call& call : calls) EXPECT_GIVES(call(objects), CUHITCH_ERROR_EXITING);
      late.destroy_all();
      if (HasFailure()) std::_Exit(1);
    });
    objects = make_everything(late, pages);
    make_objects(early, pages[0]);
    std::atexit([] { early.destroy_all(); });
  });
}

#endif

}  // namespace
}  // namespace on_device
