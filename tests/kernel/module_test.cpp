// Loading and linking. These hold for the fake driver and for a real one alike.
#include "fakes/controls.hpp"
#include "kernel/driver_test.hpp"
#include "support/temporary_folder.hpp"

namespace {

using cuhitch::Linker;
using cuhitch::Module;
using samples::compile;
using samples::driver_status;
using samples::replaced;
using samples::store_ptx;

using Loading = samples::DriverTest;
using Linking = samples::DriverTest;

std::vector<std::int32_t> kinds(const cuhitch::Kernel& kernel) {
  std::vector<std::int32_t> list;
  for (int index = 0; index < kernel.parameter_count(); ++index) {
    list.push_back(kernel.parameter(index).kind);
  }
  return list;
}

enum Kind : std::int32_t {
  unknown = CUHITCH_PARAMETER_UNKNOWN,
  signed_int = CUHITCH_PARAMETER_SIGNED,
  unsigned_int = CUHITCH_PARAMETER_UNSIGNED,
  any_int = CUHITCH_PARAMETER_INTEGER,
  boolean = CUHITCH_PARAMETER_BOOL,
  real = CUHITCH_PARAMETER_FLOAT,
  bfloat = CUHITCH_PARAMETER_BFLOAT16,
  pointer = CUHITCH_PARAMETER_POINTER,
  record = CUHITCH_PARAMETER_STRUCT,
};
using Kinds = std::vector<std::int32_t>;

const std::string bad_ptx = replaced(store_ptx, "ret;", "no_such_instruction;");

TEST_F(Loading, GivesTheExactTypesOfCAndCppKernels) {
  const std::string source = R"(
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    struct Pair { int a, b; };
    enum Colour { red };
    #define ALL float, const int*, long long, unsigned, bool, __half, __nv_bfloat16, Pair, Colour
    extern "C" __global__ void plain(ALL) {}
    namespace ns {
    __global__ void mangled(ALL) {}
    template <class T, class... More> __global__ void generic(T, More...) {}
    })";
  const Module module = Module::load(compile(source, {}, {}, {"ns::mangled", "ns::generic<ALL>"}));
  for (const char* name : {"plain", "ns::mangled", "ns::generic<ALL>"}) {
    const cuhitch::Kernel kernel = module.kernel(name);
    EXPECT_EQ(kinds(kernel), (Kinds{real, pointer, signed_int, unsigned_int, boolean, real, bfloat,
                                    record, any_int}))
        << name;
    EXPECT_EQ(kernel.parameter(7).size, 8U);
    EXPECT_EQ(kernel.parameter(7).offset, 36U);
    EXPECT_FAILS(kernel.parameter(9), CUHITCH_ERROR_OUT_OF_RANGE, name, "index 9");
    EXPECT_FAILS(kernel.parameter(-1), CUHITCH_ERROR_OUT_OF_RANGE, "index -1");
  }
}

TEST_F(Loading, GivesWhatAForeignImageTells) {
  const std::string cubin = samples::without_note(
      compile(std::string(samples::saxpy) + "__global__ void cpp(float, unsigned*) {}").cubin());
  const Module module = Module::load_image(cubin);
  EXPECT_EQ(kinds(module.kernel("saxpy")), (Kinds{unknown, unknown, unknown, unknown}));
  EXPECT_EQ(module.kernel("saxpy").parameter(3).offset, 24U);
  EXPECT_EQ(kinds(module.kernel("_Z3cppfPj")), (Kinds{real, pointer}));
  EXPECT_EQ(kinds(Module::load_image(store_ptx).kernel("store")), (Kinds{any_int, real}));
}

TEST_F(Loading, TakesEachFormFromAFile) {
  const support::TemporaryFolder folder;
  const std::string cubin = compile(samples::saxpy).cubin();
  for (const std::string& image : {cubin, samples::fatbinary_of(cubin, capability())}) {
    EXPECT_EQ(Module::load_file(folder.write("k é", image)).kernel("saxpy").parameter_count(), 4);
  }
  EXPECT_TRUE(Module::load_file(folder.write("k.ptx", store_ptx)).kernel("store"));
  EXPECT_FAILS(Module::load_file(folder / "absent"), CUHITCH_ERROR_FILE, "absent");
  EXPECT_FAILS(Module::load_file(folder.path()), CUHITCH_ERROR_FILE, folder.path());
  EXPECT_FAILS(Module::load_file(folder.write("cut.cubin", cubin.substr(0, cubin.size() - 1))),
               CUHITCH_ERROR_INVALID_IMAGE, "cut.cubin is cut short");
}

TEST_F(Loading, RefusesEveryTruncation) {
  const std::string cubin = samples::without_note(compile(samples::saxpy).cubin());
  for (const std::string& image : {cubin, samples::fatbinary_of(cubin, capability())}) {
    for (std::size_t size = 0; size < image.size(); ++size) {
      cuhitch_module module = 0;
      ASSERT_EQ(cuhitch_module_load_image(image.data(), size, &module), CUHITCH_ERROR_INVALID_IMAGE)
          << size;
    }
  }
}

TEST_F(Loading, RefusesATextThatANulWouldCutShort) {
  const std::string cut("store\0d", 7);
  constexpr cuhitch_status invalid = CUHITCH_ERROR_INVALID_ARGUMENT;
  EXPECT_FAILS(Module::load_image(store_ptx).kernel(cut), invalid, "NUL after \"store\"");
  EXPECT_FAILS(Module::load_file(cut), invalid, "NUL");
  EXPECT_FAILS(compile("", {}, {cut}), invalid, "NUL");
}

TEST_F(Loading, ReadsNoFurtherThanThePtxThatItIsGiven) {
  const std::string followed = store_ptx + "no_such_instruction";
  EXPECT_TRUE(Module::load_image(std::string_view(followed).substr(0, store_ptx.size())));
}

TEST_F(Loading, FindsAKernelByAnyNameThatIsItsAlone) {
  const Module module = Module::load(compile(R"(
    extern "C" __global__ void first() {}
    __global__ void scale(float*) {}
    namespace ns { __global__ void scale(int, int) {} __global__ void inner(int, int, int) {} }
    template <class T> __global__ void fill(T) {})",
                                             {}, {}, {"fill<int>", "fill<unsigned char>"}));
  EXPECT_EQ(module.kernel("scale").parameter_count(), 1);
  EXPECT_EQ(module.kernel("_Z5scalePf").parameter_count(), 1);
  EXPECT_EQ(module.kernel("ns :: scale").parameter_count(), 2);
  EXPECT_EQ(module.kernel("inner").parameter_count(), 3);
  EXPECT_EQ(module.kernel("fill< unsigned  char >").parameter(0).size, 1U);
  EXPECT_FAILS(module.kernel("fill"), CUHITCH_ERROR_NAME_NOT_FOUND,
               "no kernel \"fill\"; it has fill<unsigned char>, fill<int>, ", "Several kernels");
  EXPECT_FAILS(module.kernel("fill<float>"), CUHITCH_ERROR_NAME_NOT_FOUND, "instantiate");
  EXPECT_FAILS(module.kernel(""), CUHITCH_ERROR_NAME_NOT_FOUND, "first");
}

TEST_F(Loading, ReadsAndWritesGlobalsThatOutliveTheModulesHandle) {
  Module module = Module::load(compile(R"(
    __device__ int counter = 7;
    namespace ns { __constant__ short table[3] = {1, 2, 3}; })",
                                       {}, {}, {"&ns::table"}));
  EXPECT_FAILS(module.global_variable("count"), CUHITCH_ERROR_NAME_NOT_FOUND, "counter",
               "&ns::table");
  const cuhitch::Buffer counter = module.global_variable("counter");
  const cuhitch::Buffer table = module.global_variable("ns::table");
  module = {};
  EXPECT_EQ(counter.to_vector<int>(), std::vector{7});
  const short nine = 9;
  table.write(2, &nine, 2);
  EXPECT_EQ(table.to_vector<short>(), (std::vector<short>{1, 9, 3}));
  EXPECT_FAILS(table.write(5, &nine, 2), CUHITCH_ERROR_OUT_OF_RANGE, "");
}

TEST_F(Loading, FailsWithTheLog) {
  try {
    Module::load_image(bad_ptx);
    ADD_FAILURE();
  } catch (const cuhitch::Error& error) {
    EXPECT_EQ(error.status(), driver_status(218));
    EXPECT_PRED2(support::contains, error.log(), "no_such_instruction");
    EXPECT_STREQ(error.log(), cuhitch_last_error_log());
  }
}

TEST_F(Loading, AdvisesOnPtxNewerThanTheDriver) {
  const cuhitch_status status = driver_status(driver_version() > 11000 ? 222 : 218);
  const std::string future = replaced(store_ptx, "7.0", "99.0");
  EXPECT_FAILS(Module::load_image(future), status, "PTX 99.0 is newer than the driver",
               "compile a cubin for sm_" + std::to_string(capability()));
  EXPECT_FAILS(Linker::create().add_image(future), status, "newer than the driver");
}

TEST_F(Loading, NamesTheDeviceForACubinOfAnother) {
  const std::string cubin = compile(samples::saxpy, capability() == 75 ? "sm_80" : "sm_75").cubin();
  EXPECT_FAILS(Module::load_image(cubin), driver_status(209),
               "The device is sm_" + std::to_string(capability()));
}

TEST_F(Loading, FallsBackOnThePtxOfAProgramForAnOlderDevice) {
  const cuhitch::Program program = compile(samples::saxpy, "sm_75");
  if (!is_newer_than_driver(program) || capability() == 75) {
    EXPECT_EQ(kinds(Module::load(program).kernel("saxpy")),
              (Kinds{real, pointer, pointer, signed_int}));
  } else {
    EXPECT_FAILS(Module::load(program), driver_status(driver_version() > 11000 ? 222 : 218),
                 "newer than the driver");
  }
}

// As another library's cudart does it. The context keeps its address, and the driver would crash.
TEST_F(Loading, RefusesALaunchAfterAResetBehindItsBack) {
  const cuhitch::Kernel store = Module::load_image(store_ptx).kernel("store");
  const cuhitch::Kernel unasked = Module::load_image(store_ptx).kernel("store");
  ASSERT_EQ(fake::driver_symbol<int(int)>("cuDevicePrimaryCtxReset_v2")(0), 0);
  if (driver_version() >= 12000) {
    void* context = nullptr;
    ASSERT_EQ(fake::driver_symbol<int(void**, int)>("cuDevicePrimaryCtxRetain")(&context, 0), 0);
  }
  EXPECT_FAILS(store.launch({}, nullptr, 1), CUHITCH_ERROR_CONTEXT_LOST, "reset");
  const cuhitch::Buffer x = cuhitch::Buffer::create(4);
  EXPECT_NO_THROW(Module::load_image(store_ptx).kernel("store").launch({}, x, 1));
  EXPECT_FAILS(unasked.launch({}, x, 1), CUHITCH_ERROR_CONTEXT_LOST, "reset");
}

TEST_F(Linking, KeepsTheTypesAndNamesOfItsPrograms) {
  const Linker linker = Linker::create();
  linker.add(compile(samples::caller + std::string("template <class T> __global__ void t(T) {}"),
                     {}, {"-rdc=true"}, {"t<short>"}));
  const cuhitch::Program callee = compile(samples::callee, {}, {"-rdc=true"});
  if (is_newer_than_driver(callee)) {
    EXPECT_THROW(linker.add_image(callee.cubin()), cuhitch::Error);
    EXPECT_PRED2(support::contains, cuhitch_last_error(), "The driver links only cubins for");
    linker.add(callee);
  } else {
    linker.add_image(callee.cubin());
  }
  linker.add_image(store_ptx, CUHITCH_IMAGE_PTX, "store.ptx");
  const cuhitch::Program linked = linker.link();
  EXPECT_EQ(linked.info().arch, "sm_" + std::to_string(capability()));
  const Module module = Module::load(linked);
  EXPECT_EQ(kinds(module.kernel("apply")), (Kinds{pointer, unsigned_int}));
  EXPECT_EQ(kinds(module.kernel("t<short>")), (Kinds{signed_int}));
  EXPECT_EQ(kinds(module.kernel("store")), (Kinds{any_int, real}));
  EXPECT_FAILS(linker.link(), CUHITCH_ERROR_INVALID_STATE, "linked already");
  EXPECT_FAILS(linker.add_image(store_ptx), CUHITCH_ERROR_INVALID_STATE, "linked already");
}

TEST_F(Linking, LosesNothingByAFailure) {
  const Linker linker = Linker::create();
  EXPECT_FAILS(linker.link(), CUHITCH_ERROR_INVALID_STATE, "nothing to link");
  linker.add(compile(samples::caller, {}, {"-rdc=true"}));
  EXPECT_FAILS(linker.add_image(bad_ptx, CUHITCH_IMAGE_PTX, "bad.ptx"), driver_status(218),
               "cannot link bad.ptx", "no_such_instruction");
  EXPECT_FAILS(linker.add_image(store_ptx, CUHITCH_IMAGE_CUBIN), CUHITCH_ERROR_INVALID_IMAGE,
               "is PTX, not a cubin");
  EXPECT_FAILS(linker.add_file("absent.cubin"), CUHITCH_ERROR_FILE, "absent.cubin");
  EXPECT_THROW(static_cast<void>(linker.link()), cuhitch::Error);
  EXPECT_PRED2(support::contains, cuhitch_last_error_log(), "Undefined reference to '_Z5twicef'");
  EXPECT_FALSE(support::contains(cuhitch_last_error(), "reboot")) << cuhitch_last_error();
  linker.add(compile(samples::callee, {}, {"-rdc=true"}));
  EXPECT_TRUE(Module::load(linker.link()).kernel("apply"));
}

TEST_F(Linking, IsAdvisedForCodeThatRefersToOtherCode) {
  EXPECT_FAILS(Module::load(compile(samples::caller, {}, {"-rdc=true"})),
               CUHITCH_ERROR_INVALID_IMAGE, "refers to _Z5twicef", "link it");
  const char* source = "extern __device__ int theirs; __global__ void k() { ++theirs; }";
  EXPECT_FAILS(Module::load_image(compile(source, {}, {"-rdc=true"}).cubin()),
               CUHITCH_ERROR_INVALID_IMAGE, "refers to theirs");
}

TEST_F(Linking, IsNotNeededForWhatTheDriverSupplies) {
  const char* source = R"(
    extern "C" __global__ void k(double* x) {
      extern __shared__ double dynamic[];
      printf("%p %f", malloc(1), dynamic[1] / *x);
      free(x);
    })";
  EXPECT_TRUE(Module::load(compile(source, {}, {"-rdc=true"})));
}

}  // namespace
