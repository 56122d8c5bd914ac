/* The types of 16-bit numbers, for a header that only points to them. C++ gets them whole. */
#ifndef CUHITCH_HALVES_H
#define CUHITCH_HALVES_H

#if defined(__cplusplus) && !defined(CUHITCH_MIRROR_INTERNAL)
extern "C++" {
#include <cuda_bf16.h>
#include <cuda_fp16.h>
}
#endif

typedef struct __half __half;
typedef struct __nv_bfloat16 __nv_bfloat16;

#endif
