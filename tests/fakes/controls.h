/* What the fake driver exports beside NVIDIA's functions.
 *
 * It reads these variables on first use:
 *   FAKE_CUDA_VERSION      what cuDriverGetVersion gives: 13000, or 11000 in the old library
 *   FAKE_CUDA_INIT_RESULT  what cuInit returns: 0
 *   FAKE_CUDA_DEVICES      the number of devices: 1
 *   FAKE_CUDA_CAPABILITY   their compute capability: 90
 */
#ifndef FAKE_CONTROLS_H
#define FAKE_CONTROLS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the nth call from now, counting from 1, do nothing and return the code. With a function's
 * name, such as "cuMemFree", only its calls count. An nth of 0 cancels. The two calls that only
 * restore the thread's state, cuCtxPopCurrent and cuThreadExchangeStreamCaptureMode, never fail. */
void fake_fail_call(const char* function, int nth, int code);

/* The same for the calls of cuhitch's reaper thread, which the other controls neither count nor
 * fail, since they come at any time. Each of the two cancels the other. Not on Windows. */
void fake_fail_reaper_call(const char* function, int nth, int code);

/* The function that was last made to fail; null until the latest fake_fail_call has struck. */
const char* fake_failed_call(void);

/* As after a kernel's fault: the current context gives this code until it is reset. */
void fake_fault(int code);

/* While on, queued work does not run until something waits for it. Turning it off runs the rest. */
void fake_hold_work(int on);

/* Allocations, registrations, streams, events, modules and so on; not contexts or pools. */
int fake_live_objects(void);
int fake_live_contexts(void);
int fake_pools_made(int device);

/* How often a function was called; with null, all of them. */
int fake_call_count(const char* function);

/* The last launch that the driver accepted: the kernel's symbol; the grid, the block and the
 * dynamic shared memory; the native stream; and the parameters at their offsets, with zeros
 * between them, whose size is returned. */
const char* fake_launch_name(void);
void fake_launch_shape(unsigned shape[7]);
void* fake_launch_stream(void);
int fake_launch_parameters(void* out, int capacity);

/* That launch's attributes: the cluster along x, y and z, or zeros; cooperative; dependent. */
void fake_launch_attributes(unsigned attributes[5]);

/* How many kernels have had their turn in a stream, those of graphs too. A kernel does nothing. */
int fake_kernels_run(void);

#ifdef __cplusplus
}
#endif

#endif
