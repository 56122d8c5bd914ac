#include <cuhitch/lifetime.h>

#include "kernel/kernel.hpp"
#include "memory/buffer.hpp"
#include "status/guard.hpp"

namespace hitch {
namespace {

Result<std::optional<device::Context>> context_of_subject(std::uint64_t subject) {
  if (subject == 0) return std::optional<device::Context>();
  if (const Lease<Kernel> kernel(subject); kernel) return std::optional(kernel->context());
  HITCH_LET(buffer, lease<device::Buffer>(subject));
  return std::optional(buffer->context());
}

}  // namespace
}  // namespace hitch

cuhitch_status cuhitch_drop(uint64_t handle) {
  return hitch::guard_release([&] { return hitch::handles::drop(handle); });
}

cuhitch_status cuhitch_try_drop(uint64_t handle) {
  return hitch::guard_release([&]() -> hitch::Result<> {
    if (hitch::handles::drop_may_wait(handle)) return hitch::fail(CUHITCH_ERROR_WOULD_BLOCK, "");
    return hitch::handles::drop(handle);
  });
}

cuhitch_status cuhitch_keep_for_work(uint64_t subject, cuhitch_stream stream, uint64_t keeper,
                                     uint64_t token) {
  return hitch::guard(__func__, [&]() -> hitch::Result<> {
    HITCH_LET(context, hitch::context_of_subject(stream == 0 ? subject : 0));
    HITCH_LET(entered, hitch::device::enter_stream(stream, context ? &*context : nullptr));
    use(queue_of(entered), hitch::device::Work::with_tokens, [&](auto& kept, auto /*span*/) {
      kept.tokens.push_back(hitch::device::make_token(keeper, token));
    });
    return {};
  });
}

cuhitch_status cuhitch_keep_for_buffer(cuhitch_buffer buffer, uint64_t keeper, uint64_t token) {
  return hitch::guard(__func__,
                      [&] { return hitch::device::keep_for_buffer(buffer, keeper, token); });
}
