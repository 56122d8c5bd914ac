// Builds what a root has in the place of NVIDIA's shared libraries, with the user's C compiler.
#pragma once

#include <string>
#include <vector>

#include "toolkit/catalogue.hpp"
#include "toolkit/draft.hpp"

namespace hitch::toolkit {

struct Jumps {
  // Of the object file, and of its group.
  std::string name;
  std::string soname;
  // What a function that returns text gives without the library.
  std::string absent_text;
  Codes codes;
  std::vector<Described> functions;
  // Makes a link fail that also takes in code from nvcc.
  bool refuses_nvcc = false;
};

class JumpBuilder {
 public:
  // Builds the part that all libraries share. The adapters are those for that release of cudart.
  JumpBuilder(const Draft& draft, int release);
  JumpBuilder(const JumpBuilder&) = delete;
  JumpBuilder& operator=(const JumpBuilder&) = delete;
  ~JumpBuilder();

  // Gives the linker script that stands for the library.
  [[nodiscard]] std::string build(const Jumps& jumps) const;

 private:
  void run(const std::string& commands) const;

  const Draft& draft_;
};

}  // namespace hitch::toolkit
