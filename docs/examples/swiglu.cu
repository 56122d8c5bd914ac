// silu(a) * b and its gradients, for PyTorch and for JAX.

__device__ float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}

extern "C" __global__ void swiglu(const float* a, const float* b, float* y, long long count) {
  const long long i = (1LL * blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < count) y[i] = a[i] * sigmoid(a[i]) * b[i];
}

extern "C" __global__ void swiglu_backward(const float* dy, const float* a, const float* b,
                                           float* da, float* db, long long count) {
  const long long i = (1LL * blockIdx.x * blockDim.x) + threadIdx.x;
  if (i >= count) return;
  const float gate = sigmoid(a[i]);
  da[i] = dy[i] * b[i] * gate * (1 + (a[i] * (1 - gate)));
  db[i] = dy[i] * a[i] * gate;
}
