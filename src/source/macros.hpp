// A guess at what macros make of a text. Conditions are not evaluated, so of several definitions
// the longest counts.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hitch::source {

class Macros {
 public:
  using Words = std::vector<std::string>;

  struct Macro {
    bool takes_arguments = false;
    Words parameters;
    Words body;
  };

  // Notes each #define of a decoded text.
  void learn(std::string_view text);

  // The text without its directives. It stops short where macros make too much of it.
  [[nodiscard]] std::string expand(std::string_view text) const;

 private:
  std::map<std::string, Macro> macros_;
};

}  // namespace hitch::source
