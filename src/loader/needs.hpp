// Opens what a library needs from its own release. The system loader would take the first file of
// each name on its path, but is content with one that the process holds already.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "loader/opening.hpp"

namespace hitch::loader {

class NeedsOpener {
 public:
  // Adds to `opened` all that it opens, for the caller to keep or close.
  NeedsOpener(const discovery::Finding& user, const Surroundings& surroundings,
              std::vector<platform::Library>& opened)
      : user_(user), surroundings_(surroundings), opened_(opened) {}

  // What the file links, and its parts. Before the file itself is opened.
  discovery::Flaw open_linked();

  // What it opens later, as far as that is installed. After it has told its version, which must
  // also be that of whatever was shipped with it.
  discovery::Flaw open_the_rest();

  // To follow the system's reason for refusing the file: the needs that may be to blame.
  [[nodiscard]] const std::string& suspects() const { return suspects_; }

 private:
  discovery::Flaw open_needs_of(const std::string& path);
  discovery::Flaw open_part(const std::string& path);
  discovery::Flaw open_need(const std::string& name, Component component, int number);
  [[nodiscard]] discovery::Search search_near(Component component, int number) const;
  [[nodiscard]] bool is_its_own(const discovery::Finding& need) const;
  const discovery::Finding* open_best(discovery::Search& search);

  const discovery::Finding& user_;
  const Surroundings& surroundings_;
  std::vector<platform::Library>& opened_;
  std::vector<std::string> parts_;
  std::set<std::string> done_;
  std::vector<discovery::Finding> needs_;
  std::string suspects_;
};

}  // namespace hitch::loader
