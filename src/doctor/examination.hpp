// What the doctor finds out about this process and machine, before it draws any conclusion.
#pragma once

#include <cuhitch/device.h>
#include <cuhitch/status.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "discovery/header_sets.hpp"
#include "discovery/search.hpp"

namespace hitch::doctor {

struct Library {
  // The loaded one, or of a library that the doctor does not load, the one that would be.
  [[nodiscard]] const discovery::Finding* in_use() const;

  discovery::Search search;
  // The verdict's finding for the one that is loaded.
  std::optional<discovery::Finding> loaded;
  bool is_required = false;
};

struct Check {
  enum class Outcome : std::uint8_t { skipped, passed, failed };

  [[nodiscard]] const char* outcome_name() const;

  Outcome outcome = Outcome::skipped;
  std::string detail;
  cuhitch_status status = CUHITCH_OK;
};

struct Examination {
  [[nodiscard]] const Library& library(Component component) const {
    return libraries[row_index(component)];
  }
  [[nodiscard]] const Library& driver() const { return library(Component::driver); }
  [[nodiscard]] const Library& runtime() const { return library(Component::runtime); }
  [[nodiscard]] const Library& nvrtc() const { return library(Component::nvrtc); }

  // One for each row. Only the core and the required ones are loaded for the sake of the report.
  std::array<Library, library_rows.size()> libraries;
  std::optional<std::string> visible_devices;
  // Initialising CUDA and listing the devices. It is skipped only if it was not tried.
  Check start;
  std::vector<cuhitch_device_info> devices;
  Check compile;
  // Those of the loaded NVRTC, and a trial of each set that it has or bundles.
  discovery::Headers headers;
  std::array<Check, discovery::header_set_rows.size()> includes;
  // The architectures that the loaded NVRTC lists.
  std::vector<int> archs;
  Check launch;
};

// Leaves the calling thread's last error and current context alone.
Examination examine(bool may_initialise, std::span<const Component> required = {});

// True if CUDA did not start for want of a device, rather than through a fault.
bool found_no_device(const Check& start);

// Ten times the major and the minor: 90 for sm_90.
inline int capability_of(const cuhitch_device_info& device) {
  return (device.compute_major * 10) + device.compute_minor;
}

}  // namespace hitch::doctor
