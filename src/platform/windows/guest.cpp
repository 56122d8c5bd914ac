#include "platform/guest.hpp"

namespace hitch::platform {

void treat_as_guest(const Library& /*library*/, const char* /*export_name*/) {}

void shield_process() {}

}  // namespace hitch::platform
