/* Builds with no toolkit, starts with no CUDA, and runs on the cuBLAS of any major. */
#include <cublas_v2.h>
#include <cuhitch/cuhitch.h>
#include <stdio.h>

int main(void) {
  int major = 0;
  const cublasStatus_t status = cublasGetProperty(MAJOR_VERSION, &major);
  if (status == CUBLAS_STATUS_SUCCESS) {
    printf("cuBLAS %d\n", major);
  } else {
    printf("%s: %s\n", cublasGetStatusName(status), cuhitch_last_error());
  }
  return 0;
}
