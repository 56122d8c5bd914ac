/* The rest of cublasLt.h, which includes this file. Each sets up a descriptor that the caller
 * holds, and tells the library its size. */
/* clang-format off */
#define cublasLtEmulationDescInit(it) cublasLtEmulationDescInit_internal(it, sizeof *(it))
#define cublasLtGroupedMatrixLayoutInit(it, ...) cublasLtGroupedMatrixLayoutInit_internal(it, sizeof *(it), __VA_ARGS__)
#define cublasLtMatmulDescInit(it, ...) cublasLtMatmulDescInit_internal(it, sizeof *(it), __VA_ARGS__)
#define cublasLtMatmulPreferenceInit(it) cublasLtMatmulPreferenceInit_internal(it, sizeof *(it))
#define cublasLtMatrixLayoutInit(it, ...) cublasLtMatrixLayoutInit_internal(it, sizeof *(it), __VA_ARGS__)
#define cublasLtMatrixTransformDescInit(it, ...) cublasLtMatrixTransformDescInit_internal(it, sizeof *(it), __VA_ARGS__)
/* clang-format on */
