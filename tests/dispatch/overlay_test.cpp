// Judges the tests before it, so this file is the program's last.
#include <climits>

#include "dispatch/binding.hpp"
#include "dispatch/recorded.hpp"

namespace recorded {
namespace {

TEST(VersionNumber, KeepsItsOrderWhenALibraryTellsAnAbsurdVersion) {
  const auto number_of = [](int major, int minor) {
    hitch::loader::LoadedLibrary library{};
    library.candidate.version = {major, minor};
    return hitch::dispatch::version_number(library);
  };
  EXPECT_EQ(number_of(12, 9), 12090);
  for (const auto& [major, minor] : {std::pair(2147484, 0), {12, INT_MAX}, {INT_MAX, -1}}) {
    EXPECT_EQ(number_of(major, minor), INT_MAX) << major << '.' << minor;
  }
}

TEST(Overlay, HasNoAdapterThatTheOtherTestsLeaveOut) {
  const auto routes = hitch::dispatch::routes();
  ASSERT_GT(routes.size(), 0U);
  for (std::size_t index = 0; index < routes.size(); ++index) {
    const hitch::dispatch::Route& route = routes[index];
    const std::string symbol = export_of(route.slot).symbol();
    // A per-thread twin comes from the same line, and has the same adapter.
    if (route.adapter == nullptr || symbol.ends_with("_ptsz")) continue;
    EXPECT_TRUE(routes_taken()[index]) << "no test calls " << symbol << " on a fake from "
                                       << route.first_version << " to " << route.last_version;
  }
}

}  // namespace
}  // namespace recorded
