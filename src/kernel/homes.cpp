#include "kernel/homes.hpp"

#include <cuhitch/stream.h>

#include <algorithm>

#include "dispatch/calls.hpp"

namespace hitch {
namespace {

bool is_recorded(CUstream stream) {
  const Result<bool> capturing = stream != nullptr ? device::is_capturing(stream) : false;
  return capturing && *capturing;
}

}  // namespace

void Homes::add_other(const Home& home) {
  const auto found = std::ranges::find_if(others_, [&](auto& it) { return is_same(it, home); });
  Home* known = found != others_.end() ? &*found : nullptr;
  if (is_same(first_, home)) known = &first_;
  if (known == nullptr) return others_.push_back(home);
  known->is_frameworks = known->is_frameworks || home.is_frameworks;
}

void Homes::add_frameworks(std::span<void* const> current_streams, bool is_named) {
  const bool joins_capture =
      !is_named && !first_.is_frameworks && std::ranges::none_of(others_, &Home::is_frameworks);
  for (void* each : current_streams) {
    auto* stream = static_cast<CUstream>(each);
    if (has_address_ || (joins_capture && stream != CU_STREAM_LEGACY && is_recorded(stream))) {
      add({stream, context_.device, true});
    }
  }
}

// Were it to run beside a capture that one of its arrays is in, it would be left out in silence.
CUstream Homes::choose_among_several() const {
  CUstream chosen = first_.device == context_.device ? first_.stream : nullptr;
  for (const Home& home : others_) {
    if (home.device != context_.device || home.stream == nullptr) continue;
    if (chosen == nullptr || (is_recorded(home.stream) && !is_recorded(chosen))) {
      chosen = home.stream;
    }
  }
  return chosen;
}

std::vector<Homes::Home> Homes::besides(const device::Queue& queue, bool is_named) const {
  const Home usual{nullptr, context_.device, false};
  std::vector<Home> homes = others_;
  if (has_first_) homes.push_back(first_);
  if (has_default_ && std::ranges::none_of(homes, [&](auto& it) { return is_same(it, usual); })) {
    homes.push_back(usual);
  }
  const bool is_in_capture = is_recorded(queue.native);
  std::erase_if(homes, [&](const Home& home) {
    return is_same(home, {queue.native, context_.device}) || (is_named && !home.is_frameworks) ||
           (is_in_capture && !is_recorded(home.stream));
  });
  return homes;
}

Result<> Homes::put_before(const device::Queue& queue, const device::StreamUse& named,
                           bool is_named) const {
  const device::RelaxedCapture relaxed;
  const bool follows_default = named.stream && named.stream->is_owned &&
                               (named.stream->flags & CUHITCH_STREAM_NON_BLOCKING) == 0;
  for (const Home& home : besides(queue, is_named)) {
    if (home.device == context_.device) {
      if (home.stream == nullptr && follows_default) continue;
      if (named.stream && is_recorded(home.stream)) prepare_for_capture(named);
      HITCH_TRY(device::put_behind(queue.native, home.stream));
    } else if (const auto there = device::any_context_on(home.device)) {
      HITCH_LET(scope, device::ContextScope::enter(*there));
      HITCH_TRY(device::put_behind(queue.native, home.stream, &context_));
    }
  }
  return {};
}

// The kernel is queued by now, so a home that cannot be made to wait leaves that to the host.
void Homes::put_after(const device::Queue& queue) const {
  const device::RelaxedCapture relaxed;
  for (const Home& home : besides(queue, false)) {
    const auto there = home.device != context_.device ? device::any_context_on(home.device)
                                                      : std::optional<device::Context>();
    if (device::put_behind(home.stream, queue.native, there ? &*there : nullptr)) continue;
    static_cast<void>(HITCH_RAW(cuStreamSynchronize, queue.native));
  }
}

}  // namespace hitch
