/* The C++ overloads of cublas_api.h, which includes this file. */
#if defined(__cplusplus) && !defined(CUHITCH_MIRROR_INTERNAL)

/* Before CUDA 11 a GEMM took a type of data where it now takes a way to compute. */
static inline cublasStatus_t cublasMigrateComputeType(cublasHandle_t handle, cudaDataType_t type,
                                                      cublasComputeType_t* way) {
  cublasMath_t mode = CUBLAS_DEFAULT_MATH;
  if (const cublasStatus_t code = cublasGetMathMode(handle, &mode)) return code;
  const bool is_pedantic = (mode & 0xf) == CUBLAS_PEDANTIC_MATH;
  if (type == CUDA_R_16F) {
    *way = is_pedantic ? CUBLAS_COMPUTE_16F_PEDANTIC : CUBLAS_COMPUTE_16F;
  } else if (type == CUDA_R_32F || type == CUDA_C_32F) {
    *way = is_pedantic ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
  } else if (type == CUDA_R_64F || type == CUDA_C_64F) {
    *way = is_pedantic ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
  } else if (type == CUDA_R_32I) {
    *way = is_pedantic ? CUBLAS_COMPUTE_32I_PEDANTIC : CUBLAS_COMPUTE_32I;
  } else {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  return CUBLAS_STATUS_SUCCESS;
}

/* clang-format off */
#define CUHITCH_LIST(...) __VA_ARGS__
#define CUHITCH_GEMM_BY_TYPE(function, operands, names)                                           \
  static inline cublasStatus_t function(cublasHandle_t handle, cublasOperation_t a_op,            \
      cublasOperation_t b_op, int m, int n, int k, const void* alpha, CUHITCH_LIST operands,      \
      cudaDataType type, cublasGemmAlgo_t algorithm) {                                            \
    cublasComputeType_t way = CUBLAS_COMPUTE_32F;                                                 \
    if (const cublasStatus_t code = cublasMigrateComputeType(handle, type, &way)) return code;    \
    return function(handle, a_op, b_op, m, n, k, alpha, CUHITCH_LIST names, way, algorithm);      \
  }

CUHITCH_GEMM_BY_TYPE(cublasGemmEx,
    (const void* a, cudaDataType a_type, int lda, const void* b, cudaDataType b_type, int ldb,
     const void* beta, void* c, cudaDataType c_type, int ldc),
    (a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc))
CUHITCH_GEMM_BY_TYPE(cublasGemmBatchedEx,
    (const void* const* a, cudaDataType a_type, int lda, const void* const* b, cudaDataType b_type,
     int ldb, const void* beta, void* const* c, cudaDataType c_type, int ldc, int count),
    (a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc, count))
CUHITCH_GEMM_BY_TYPE(cublasGemmStridedBatchedEx,
    (const void* a, cudaDataType a_type, int lda, long long a_stride, const void* b,
     cudaDataType b_type, int ldb, long long b_stride, const void* beta, void* c,
     cudaDataType c_type, int ldc, long long c_stride, int count),
    (a, a_type, lda, a_stride, b, b_type, ldb, b_stride, beta, c, c_type, ldc, c_stride, count))
/* clang-format on */

static inline cublasStatus_t cublasSetEmulationStrategy(cublasHandle_t handle,
                                                        cudaEmulationStrategy strategy) {
  return cublasSetEmulationStrategy(handle, static_cast<cublasEmulationStrategy_t>(strategy));
}

static inline cublasStatus_t cublasGetEmulationStrategy(cublasHandle_t handle,
                                                        cudaEmulationStrategy* strategy) {
  return cublasGetEmulationStrategy(handle, reinterpret_cast<cublasEmulationStrategy_t*>(strategy));
}

#endif
