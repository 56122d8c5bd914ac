/* cuhitch's cuda_runtime.h: the runtime API with its inline functions and C++ overloads. */
#include "cuhitch_mirror.h"
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "channel_descriptor.h"
#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "library_types.h"
#include "vector_functions.h"

#if defined(__cplusplus) && !defined(CUHITCH_MIRROR_INTERNAL)
#include "cuhitch_launch_overloads.h"
#include "cuhitch_memory_overloads.h"
#endif

#endif
