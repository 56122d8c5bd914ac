/** @file
 * The flat API of cuhitch: CUDA 11, 12 or 13, found when the program runs.
 *
 * Rules that hold for every function, unless its comment says otherwise:
 *
 * - It may be called from any thread. The last sentence of its comment says whether it blocks,
 *   once the driver is loaded and the context exists.
 * - It returns CUHITCH_OK or a status, and cuhitch_last_error() then says why. A failure leaves
 *   nothing to free, and writes 0 to a handle or count output.
 * - It copies what it needs of its arguments. A null output is CUHITCH_ERROR_INVALID_ARGUMENT.
 * - A handle is a checked number. One that is made up, destroyed or of another kind is
 *   CUHITCH_ERROR_INVALID_HANDLE; one whose context is gone is CUHITCH_ERROR_CONTEXT_LOST.
 *   A handle is below 2 to the 53, so a double holds it exactly.
 * - The caller owns each handle that it receives, and passes it to the matching _destroy function.
 *   That function accepts 0, is safe while other threads use the handle, and leaves
 *   cuhitch_last_error() alone, so that a finalizer can call it. The handle ends even if the driver
 *   refuses the release.
 * - New objects belong to the thread's current CUDA context or, if it has none, to the primary
 *   context of the thread's device. The _on functions name the device instead. An object remembers
 *   its context and works from any thread.
 * - A function that needs the GPU loads and initialises the driver, and may create a context, so
 *   the first one blocks. It fails with CUHITCH_ERROR_LIBRARY_NOT_FOUND if there is no driver, with
 *   CUHITCH_ERROR_FORKED in the child of a process that had used the GPU, with
 *   CUHITCH_ERROR_EXITING once the driver has shut down, and otherwise with the driver's own code.
 * - A struct begins with struct_size. Zero the struct and set that field to its sizeof, for outputs
 *   too. Too small a size is CUHITCH_ERROR_INVALID_ARGUMENT.
 * - Text is UTF-8. Output of unknown length goes to (out, capacity, size): *size receives the
 *   length in bytes, and a null out asks for the length alone. Text gets a terminator, so it needs
 *   a capacity of *size + 1. Less is CUHITCH_ERROR_OUTPUT_TOO_SMALL, with *size still written.
 */
#ifndef CUHITCH_CUHITCH_H
#define CUHITCH_CUHITCH_H

#include <cuhitch/buffer.h>
#include <cuhitch/cache.h>
#include <cuhitch/device.h>
#include <cuhitch/event.h>
#include <cuhitch/graph.h>
#include <cuhitch/kernel.h>
#include <cuhitch/library.h>
#include <cuhitch/lifetime.h>
#include <cuhitch/linker.h>
#include <cuhitch/memory.h>
#include <cuhitch/module.h>
#include <cuhitch/on_device.h>
#include <cuhitch/pool.h>
#include <cuhitch/program.h>
#include <cuhitch/report.h>
#include <cuhitch/status.h>
#include <cuhitch/stream.h>
#include <cuhitch/wait.h>

#endif
