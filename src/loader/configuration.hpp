// What the program can set before the libraries are loaded, and what the search came to.
#pragma once

#include <functional>
#include <span>

#include "discovery/search.hpp"
#include "loader/libraries.hpp"

namespace hitch::loader {

// As load(), but searches afresh after a failure. Takes only that major, unless it is 0.
Result<const LoadedLibrary*> load_again(Component component, int major = 0);

// By a row's name, in any letter case.
Result<Component> component_named(std::string_view name);

// Changes the settings and forgets earlier failures, unless one of `affected` is loaded.
Result<> configure(std::span<const Component> affected,
                   const std::function<void(discovery::Settings&)>& change);

// Makes every later search see this machine, so that a test is shut off from the real one.
void describe_machine_with(std::function<discovery::Machine()> describe);

// The names that another program may ask the system loader for, and the files that they should lead
// to. Loads nothing but the driver. Fails on a pin that names a file which cannot be used.
Result<std::map<std::string, std::string>> links_for(const std::string& program);

struct Outcome {
  discovery::Search search;
  // Null if none could be loaded.
  const LoadedLibrary* library = nullptr;
};

// Loads as load_again() does, and says how that went.
Outcome load_and_explain(Component component);

// Searches afresh, and loads nothing but the driver.
Outcome search_and_explain(Component component);

}  // namespace hitch::loader
