// The whole search for one library: places, then candidates, then a ranking with reasons.
#pragma once

#include <string>
#include <vector>

#include "discovery/machine.hpp"
#include "discovery/ranking.hpp"
#include "discovery/variables.hpp"

namespace hitch::discovery {

// What the process has settled on.
struct Settled {
  // A major of 0 for none.
  Version driver;
  Version runtime;
  // The CUDA major of another library that is loaded, which counts where there is no runtime.
  int other_major = 0;
  // See Search::dangerous_driver.
  std::string dangerous_driver;
  // Whether the built-in runtime will do. It will not where another library needs cudart's file.
  bool takes_builtin = false;
};

struct Search {
  // Null if none is usable.
  [[nodiscard]] const Finding* best() const;
  [[nodiscard]] bool pins_builtin() const;
  // With no driver loaded, cudart asks the system loader for one, which checks nothing. This is the
  // file that it would then die on, if any.
  [[nodiscard]] std::string dangerous_driver() const;
  // Ranks again with what opening a file has shown. The path says which file it is.
  void revise(const Finding& finding);

  Component component = Component::driver;
  Needs needs;
  std::vector<Verdict> verdicts;
  Notes notes;
  // The variable or the call that pins the library, if any. With no verdict, it says "none".
  std::string pinned_by;
  // True if the program has said where its Python keeps packages, and so where pip puts them.
  bool has_python_path = false;
};

Search search(Component component, const Machine& machine, const Settings& settings,
              const Settled& settled);

}  // namespace hitch::discovery
