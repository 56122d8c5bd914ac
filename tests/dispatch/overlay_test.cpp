// Judges the tests before it, so this file is the program's last.
#include "dispatch/recorded.hpp"

namespace recorded {
namespace {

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
