/* The types of 16-bit numbers, for a header that only points to them. They are whole where a
 * toolkit's headers are on the path. */
#ifndef CUHITCH_HALVES_H
#define CUHITCH_HALVES_H

#if defined(__cplusplus) && !defined(CUHITCH_MIRROR_INTERNAL)
#define CUHITCH_MIRROR_MAY_LACK
extern "C++" {
#include <cuda_bf16.h>
#include <cuda_fp16.h>
}
#undef CUHITCH_MIRROR_MAY_LACK
#endif

typedef struct __half __half;
typedef struct __nv_bfloat16 __nv_bfloat16;

#endif
