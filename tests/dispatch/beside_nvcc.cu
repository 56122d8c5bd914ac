// The part of a program that nvcc compiles, with NVIDIA's headers.
__global__ void fill(int* x) {
  x[threadIdx.x] = 7;
}

extern "C" void launch_by_nvcc(int* x, int threads) {
  fill<<<1, threads>>>(x);
}
