#include "discovery/candidate.hpp"

#include "discovery/scanning.hpp"
#include "status/text.hpp"

namespace hitch {

std::string to_string(Version version) {
  return version.minor < 0 ? concat(version.major) : concat(version.major, ".", version.minor);
}

std::optional<Version> parse_version(std::string_view text) {
  const std::string lower = discovery::lower_case(discovery::unwrapped(text));
  std::string_view rest = lower;
  for (const char* prefix : {"cuda", "cu", "-", " ", "v"}) discovery::take(rest, prefix);
  if (rest.ends_with(".x") || rest.ends_with(".*")) rest.remove_suffix(2);
  const std::vector<int> numbers = discovery::dotted_numbers(rest);
  if (numbers.empty() || numbers[0] == 0) return std::nullopt;
  if (numbers.size() > 1) return Version{numbers[0], numbers[1]};
  if (numbers[0] >= 1000) return Version{numbers[0] / 1000, numbers[0] % 1000 / 10};
  if (numbers[0] >= 100) return Version{numbers[0] / 10, numbers[0] % 10};
  return Version{numbers[0]};
}

}  // namespace hitch
