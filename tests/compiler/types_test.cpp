#include "compiler/generate.hpp"
#include "compiler/with_nvrtc.hpp"

namespace with_nvrtc {
namespace {

namespace compiler = hitch::compiler;
using Types = std::map<std::string, std::string>;

struct Learnt {
  // The mangled parameters of each kernel.
  Types types;
  std::string log;
  // Each run of NVRTC has a thread.
  int runs = 0;
};

Learnt learn(const std::string& text, const std::vector<std::string>& options = {}) {
  const auto& nvrtc = **hitch::loader::load(hitch::Component::nvrtc);
  const hitch::discovery::Headers headers = hitch::loader::headers_of(nvrtc.candidate);
  compiler::Request request;
  request.source = {"k.cu", text};
  request.options = *compiler::parse_options(options);
  Learnt learnt;
  before_each_thread = [&] { ++learnt.runs; };
  const auto code = compiler::generate_code({nvrtc, headers, "sm_80"}, request);
  before_each_thread = nullptr;
  learnt.log = code ? code->log : code.failure().log();
  if (!code) return learnt;
  for (const auto& [symbol, type] : code->kernel_types) {
    const std::size_t start = type.find("IFv") + 3;
    learnt.types[symbol] = type.substr(start, type.rfind("EEvv") - start);
  }
  return learnt;
}

NVRTC_TEST(Types, AreLearntWithoutChangingTheCode) {
  namespace compiler = hitch::compiler;
  const auto nvrtc = hitch::loader::load(hitch::Component::nvrtc);
  ASSERT_TRUE(nvrtc);
  compiler::Request request;
  request.source = {"k.cu", storing("1") +
                                "#define MAKE(n) extern \"C\" __global__ void n(unsigned) {}\n"
                                "MAKE(made)\n#if 0\nextern \"C\" __global__ void no() {}\n#endif"};
  const hitch::discovery::Headers none;
  const compiler::Setup setup{**nvrtc, none, "sm_80"};
  const auto asked = compiler::generate_code(setup, request);
  const auto plain = compiler::run_nvrtc(setup, request);
  ASSERT_TRUE(asked && plain);
  EXPECT_TRUE(asked->cubin == plain->code.cubin);
  EXPECT_EQ(asked->ptx, plain->code.ptx);
  EXPECT_EQ(asked->log, plain->code.log);
  EXPECT_EQ(asked->kernel_types,
            (std::vector<hitch::KernelType>{{"k", "_Z14__cuhitch_typeIFvPiEEvv"},
                                            {"made", "_Z14__cuhitch_typeIFvjEEvv"}}));
}

NVRTC_TEST(Types, OfKernelsThatMacrosMakeTakeOneRun) {
  const Learnt learnt = learn(
      "#define KERNEL extern \"C\" __global__\n#define FILL(T) KERNEL void fill_##T(T* p) {}\n"
      "KERNEL void plain(unsigned) {}\nFILL(float)\nnamespace n { FILL(TYPE) GIVEN void "
      "given(bool) {} }",
      {"-DGIVEN=KERNEL", "-DTYPE=int"});
  EXPECT_EQ(learnt.types,
            (Types{{"plain", "j"}, {"fill_float", "Pf"}, {"fill_TYPE", "Pi"}, {"given", "b"}}));
  EXPECT_EQ(learnt.runs, 1);
}

NVRTC_TEST(Types, CostAnErrorNoSecondRun) {
  const Learnt learnt = learn(storing("nope"));
  EXPECT_PRED2(contains, learnt.log, "nope");
  EXPECT_EQ(learnt.runs, 1);
}

NVRTC_TEST(Types, SurviveOverloads) {
  const Learnt learnt = learn(storing("1") + R"(
      extern "C" __global__ void any(float*) {}
      __device__ float gelu(float x) { return x; }
      extern "C" __global__ void gelu(float* x) { *x = gelu(*x); }
      namespace n {
      struct Pair { int a, b; };
      __device__ void both(float&) {}
      template <class T> __device__ void both(T, T, T) {}
      extern "C" __global__ void both(const Pair* p, unsigned n) {}
      #if 0
      extern "C" __global__ void hidden(Absent) {}
      #endif
      })");
  EXPECT_EQ(learnt.types,
            (Types{{"k", "Pi"}, {"any", "Pf"}, {"gelu", "Pf"}, {"both", "PKN1n4PairEj"}}));
  EXPECT_EQ(learnt.log, "");
}

NVRTC_TEST(Types, ThatAreLostAreNamedInTheLog) {
  const Learnt learnt =
      learn(storing("1") + "extern \"C\" __global__ void lost(float*) {}\n#define lost 1\n");
  EXPECT_EQ(learnt.types, (Types{{"k", "Pi"}}));
  EXPECT_PRED2(contains, learnt.log, "parameters of \"lost\" could not be learnt");
}

TEST(PrecompiledHeader, OfTheUsersKeepsTheTypes) {
  run([](const support::TemporaryFolder& /*folder*/) {
    for (const char* type : {"unsigned", "float"}) {
      const Learnt learnt = learn(
          hitch::concat("#include <cuda_fp16.h>\nextern \"C\" __global__ void k(", type, ") {}"),
          {"-pch"});
      EXPECT_EQ(learnt.types, (Types{{"k", *type == 'u' ? "j" : "f"}})) << learnt.log;
    }
  });
}

}  // namespace
}  // namespace with_nvrtc
