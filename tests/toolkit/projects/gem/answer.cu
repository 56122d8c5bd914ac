// Gives 42 on a GPU, and elsewhere the runtime's code with a minus.
__global__ void store(int* out) {
  *out = 42;
}

int answer_of_a_kernel() {
  int* out = nullptr;
  if (const cudaError_t code = cudaMalloc(&out, sizeof(int))) return -code;
  store<<<1, 1>>>(out);
  int answer = 0;
  const cudaError_t code = cudaMemcpy(&answer, out, sizeof answer, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return code == cudaSuccess ? answer : -code;
}
