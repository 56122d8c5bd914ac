#include <cuhitch/lifetime.h>

#include "context/driver.hpp"
#include "kernel/kernel.hpp"
#include "lifetime/capture.hpp"
#include "lifetime/ledger.hpp"
#include "memory/buffer.hpp"
#include "status/arguments.hpp"
#include "status/guard.hpp"

namespace hitch {
namespace {

Result<std::optional<device::Context>> context_of_subject(std::uint64_t subject) {
  if (subject == 0) return std::optional<device::Context>();
  if (const Lease<Kernel> kernel(subject); kernel) return std::optional(kernel->context());
  HITCH_LET(buffer, lease<device::Buffer>(subject));
  return std::optional(buffer->context());
}

void finish_tokens_of(const device::Context& context) {
  const device::OpenLedger ledger(context);
  ledger->timeline.mark_what_is_awaited();
  ledger->timeline.advance();
  ledger->has_tokens = ledger->timeline.has_tokens();
}

}  // namespace
}  // namespace hitch

cuhitch_status cuhitch_drop(uint64_t handle) {
  return hitch::guard_release([&] { return hitch::handles::drop(handle); });
}

cuhitch_status cuhitch_keep_for_work(uint64_t subject, cuhitch_stream stream, uint64_t keeper,
                                     uint64_t token) {
  return hitch::guard(__func__, [&]() -> hitch::Result<> {
    HITCH_LET(context, hitch::context_of_subject(stream == 0 ? subject : 0));
    HITCH_LET(entered, hitch::device::enter_stream(stream, context ? &*context : nullptr));
    keep_for_work(queue_of(entered), hitch::device::make_token(keeper, token));
    return {};
  });
}

cuhitch_status cuhitch_keep_for_buffer(cuhitch_buffer buffer, uint64_t keeper, uint64_t token) {
  return hitch::guard(__func__,
                      [&] { return hitch::device::keep_for_buffer(buffer, keeper, token); });
}

cuhitch_status cuhitch_collect(uint64_t keeper, uint64_t* tokens, uint64_t capacity,
                               uint64_t* count) {
  return hitch::guard_release([&]() -> hitch::Result<> {
    HITCH_TRY(hitch::clear_output(count, "count"));
    HITCH_TRY(hitch::require(tokens, "tokens"));
    if (hitch::device::driver_state != hitch::device::DriverState::ready) return {};
    hitch::device::release_ended_captures();
    visit_ledgers(&hitch::device::Ledger::has_tokens, hitch::finish_tokens_of);
    *count = hitch::device::take_finished_tokens(keeper, {tokens, capacity});
    return {};
  });
}
