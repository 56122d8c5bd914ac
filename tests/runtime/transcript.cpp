#include "transcript.hpp"

#include <cuhitch/cuhitch.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

namespace transcript {
namespace {

std::map<std::string, void (*)(const Words&)>& sections() {
  static std::map<std::string, void (*)(const Words&)> all;
  return all;
}

std::string this_turn;

}  // namespace

std::string joined(const Outputs& outputs) {
  std::string text;
  for (const Shown& output : outputs) text += " " + output.text;
  return text;
}

void step(const std::string& label, bool on_new_thread, const std::function<int()>& call,
          const std::function<Outputs()>& outputs) {
  if (on_new_thread) {
    std::thread(step, label, false, call, outputs).join();
    return;
  }
  std::printf("%s%s =>", this_turn.c_str(), label.c_str());
  const int code = call();
  CUcontext current = nullptr;
  cuCtxGetCurrent(&current);
  const int last = cudaGetLastError();
  // cudart tests some arguments before it makes a context current, and cuhitch after.
  const bool is_refused = code == cudaErrorInvalidValue || code == cudaErrorInvalidResourceHandle;
  const Shown context = is_refused ? Shown("any") : Shown(current);
  std::printf(" %d last %d context %s:%s\n", code, last, context.text.c_str(),
              joined(outputs()).c_str());
}

void turn(const Outputs& values) {
  this_turn = values.empty() ? "" : "[" + joined(values).substr(1) + "] ";
}

std::uint64_t digest(const void* bytes, std::size_t size) {
  return std::hash<std::string_view>{}({static_cast<const char*>(bytes), size}) % 1000000007;
}

void must(int code) {
  if (code == 0) return;
  std::printf("the scene could not be set: %s\n", cuhitch_last_error());
  std::exit(1);
}

void launch_faulting_kernel() {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  must(cuModuleLoadData(&module,
                        ".version 7.0\n.target sm_50\n.address_size 64\n"
                        ".visible .entry fault() { .reg .b64 at; mov.b64 at, 8;"
                        " st.global.u64 [at], at; ret; }"));
  must(cuModuleGetFunction(&kernel, module, "fault"));
  must(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
}

bool add_section(const char* name, void (*section)(const Words&)) {
  return sections().emplace(name, section).second;
}

}  // namespace transcript

// Of these symbols, prints those that the runtime serves.
SECTION(served) {
  for (const std::string& symbol : words) {
    if (cuhitch_has_function(symbol.c_str()) != 0) std::puts(symbol.c_str());
  }
}

// Calls each with nothing but zeros, more of them than any function takes.
SECTION(zeros) {
  struct Stack {
    std::uint64_t words[16];
  };
  using Function = int (*)(long, long, long, long, long, long, long, long, Stack);
  for (const std::string& symbol : words) {
    const auto call =
        reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, ("cuhitch_" + symbol).c_str()));
    if (call != nullptr) TRANSCRIPT_STEP(true, symbol, call(0, 0, 0, 0, 0, 0, 0, 0, {}));
  }
}

int main(int count, char** words) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  if (count < 2) return cuInit(0) == CUDA_SUCCESS ? 0 : 1;
  transcript::sections().at(words[1])({words + 2, words + count});
}
