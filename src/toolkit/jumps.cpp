#include "toolkit/jumps.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace hitch::toolkit {
namespace {

constexpr auto objects = "lib64/cuhitch";
constexpr auto sources = "sources/";

// As numbers, any text stays text.
std::string text_named(std::string_view label, std::string_view text) {
  std::ostringstream line;
  line << label << ":\t.byte ";
  for (const unsigned char letter : text) line << static_cast<int>(letter) << ",";
  return line.str() + "0\n";
}

std::string assembly(const Jumps& jumps) {
  std::ostringstream text;
  text << "#define GROUP cuhitch_jumps_" << jumps.name << "\n#include \"jumps.inc\"\n"
       << "\tlibrary " << jumps.codes.absent_library << ", " << jumps.codes.absent_function
       << "\n\tin .rodata, aG\n"
       << text_named(".Lsoname", jumps.soname) << text_named(".Labsent_text", jumps.absent_text);
  for (const Described& function : jumps.functions) {
    // These collide with the static cudart that nvcc's code brings, which would be a second
    // runtime.
    const bool is_strong = jumps.refuses_nvcc && std::string_view(function.symbol) == "cudaFree";
    text << "\tjump " << (is_strong ? "globl, " : "weak, ") << function.symbol << ", "
         << function.way << ", " << function.result << (function.way == way_adapter ? ", " : ", , ")
         << function.stand_in << "\n";
  }
  if (jumps.refuses_nvcc) {
    text
        << "\t.section .gnu.warning.__cudaRegisterFatBinary\n"
           "\t.asciz \"code from nvcc needs a root made by: cuhitch toolkit DIR --from TOOLKIT\"\n";
  }
  return text.str();
}

}  // namespace

// Each symbol in an archive is weak, since under --whole-archive every library brings it again.
JumpBuilder::JumpBuilder(const Draft& draft, int release) : draft_(draft) {
  for (const File& each : files()) draft.write(std::string(sources).append(each.path), each.text);
  draft.write(
      "sources/program/place.S",
      "\t.section .note.GNU-stack, \"\", %progbits\n\t.section .rodata\n"
      "\t.weak cuhitch_jump_last_place\n\t.hidden cuhitch_jump_last_place\n" +
          text_named("cuhitch_jump_last_place", (draft.root() / "lib64/libcuhitch.so.1").string()));
  std::filesystem::create_directories(draft.folder() / objects);
  run("compile -I../flat bind.c first_call.S place.S; archive first_call.a");
  std::string weak;
  for (const Described& function : described(Component::runtime, release)) {
    if (function.way == way_adapter)
      weak += "#pragma weak " + std::string(function.stand_in) + "\n";
  }
  draft.write("sources/program/weak.h", weak);
  const std::string adapters =
      "compile -I../mirror -include weak.h -DCUHITCH_SOURCE_VERSION=" + std::to_string(release) +
      " adapters.c";
  run(adapters + "; " + adapters +
      " -DCUDA_API_PER_THREAD_DEFAULT_STREAM -o per_thread.o; archive adapters.a");
}

JumpBuilder::~JumpBuilder() {
  std::error_code ignored;
  std::filesystem::remove_all(draft_.folder() / sources, ignored);
}

// CC and AR may hold several words, as they do for make. No path is part of the shell's text.
void JumpBuilder::run(const std::string& commands) const {
  std::array<std::string, 6> words{
      "sh",
      "-ec",
      R"(cd "$1"; objects=$2; compile() { ${CC:-cc} -std=gnu99 -O2 -fPIC -c "$@"; }; )"
      R"(archive() { ${AR:-ar} rcs "$objects/$1" ./*.o; rm ./*.o; }; )" +
          commands,
      "sh",
      draft_.folder() / sources / "program",
      draft_.folder() / objects};
  std::array<char*, words.size() + 1> pointers{};
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  int status = 0;
  if (posix_spawn(&child, "/bin/sh", nullptr, nullptr, pointers.data(), environ) != 0 ||
      waitpid(child, &status, 0) != child || status != 0) {
    throw std::runtime_error(
        "a root needs a working C compiler and ar; install them, or name them in CC and AR");
  }
}

std::string JumpBuilder::build(const Jumps& jumps) const {
  draft_.write("sources/program/library.S", assembly(jumps));
  run("compile library.S -o \"$objects/" + jumps.name + ".o\"");
  const auto quoted = [&](const std::string& name) {
    return '"' + (draft_.root() / objects / name).string() + "\" ";
  };
  return "/* A linker script. Each function is bound at its first call, by libcuhitch. */\nINPUT(" +
         quoted(jumps.name + ".o") + (jumps.name != "flat" ? quoted("flat.o") : "") +
         (jumps.name == "runtime" ? quoted("adapters.a") : "") + quoted("first_call.a") +
         "AS_NEEDED(-ldl))\n";
}

}  // namespace hitch::toolkit
