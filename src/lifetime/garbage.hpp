// When garbage goes. The driver's frees wait for the whole context, and stall other threads'
// launches meanwhile, so none is called for garbage until such a wait does no harm.
#pragma once

#include <functional>
#include <memory>

#include "lifetime/tokens.hpp"
#include "memory/buffer.hpp"

namespace hitch::device {

// These three wait for queued work only if garbage would otherwise starve other libraries. They can
// be called in any context and after its end.
//
// Device or pool memory that only cuhitch has queued work on: it is reused, or freed in order.
void discard_memory(std::unique_ptr<Buffer> buffer);
// Anything else that work may be using. `size` is the memory that it holds.
void discard_at_next_wait(const Context& context, std::unique_ptr<Object> object,
                          std::uint64_t size);
// The token is finished once the work that cuhitch has queued in the context is.
void finish_after_work(const Context& context, Token token);

// The others need a hold on the context.

// A buffer that was garbage, with room for `size` bytes of device memory; or null.
std::unique_ptr<Buffer> reuse_memory(const Context& context, std::uint64_t size);

// Before a new object is made: waits for garbage to go, but only if there is too much of it.
void limit_garbage(const Context& context);

// Lets go of what needs no waiting, except the memory that is kept for reuse.
void tidy_garbage(const Context& context);
// The same, and has the driver take back the pool memory whose frees are done.
void observe_frees(const Context& context);
// The same, and frees the memory that is kept for reuse.
void give_back_idle_memory(const Context& context);

// For a call that has waited for the whole context anyway.
void settle_garbage(const Context& context);

// Waits for a stream of the current context, and then tidies.
Result<> synchronize(const Context& context, CUstream stream);
// Waits for all the work in the context, and then settles.
Result<> synchronize(const Context& context);

// Waits until all the context's garbage has gone. False if there was none.
bool give_back_garbage(const Context& context);

std::uint64_t garbage_size(const Context& context);

// Runs `allocate`, which gives a Result, in a mode that spoils no capture; and if memory has run
// out, once more without the garbage of any context.
Result<> allocate_with_retry(const Context& context, const std::function<Result<>()>& allocate);

}  // namespace hitch::device
