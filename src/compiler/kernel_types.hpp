// Asking NVRTC for the parameter types of extern "C" kernels. The lowered name of a template that
// is given a kernel's type spells that type out. The template is declared and never defined, so the
// code that NVRTC makes stays the same to the byte.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/nvrtc.hpp"

namespace hitch::compiler {

struct KernelName {
  // With its namespaces.
  std::string name;
  // As the source spells them; empty if unknown.
  std::string parameters;
  // Whether the question tells it from its overloads by those.
  bool is_spelled = false;
};

// What look like extern "C" kernels in a text whose macros are expanded.
std::vector<KernelName> guess_c_kernels(std::string_view text);

// The kernels of this PTX whose symbols are not mangled.
std::vector<std::string> unmangled_kernels(std::string_view ptx);

// False if text added after this source could complete a declaration that it leaves open.
bool ends_cleanly(std::string_view text);

// A kernel that turns out not to exist is no error, unless it is in a namespace or in the request's
// names.
Extras ask_for_types(std::span<const KernelName> kernels, const Request& request);

// Takes the lowered names of the question's expressions.
std::vector<KernelType> read_types(std::span<const std::string> lowered);

bool mentions_type_question(std::string_view log);

// What to ask next, after a question that the log mentions: it spells out or leaves out the kernels
// that caused that. Nothing, if the cause lies elsewhere.
std::vector<KernelName> revise_question(std::vector<KernelName> kernels, std::string_view log);

}  // namespace hitch::compiler
