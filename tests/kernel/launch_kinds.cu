// One kernel for each kind of launch, for the tests of every language. They include nothing, so
// that they compile with NVRTC alone, and need compute capability 9.0.

// In clusters, with blocks of one thread. Block b shows b + 1 in its shared memory, and out[b]
// becomes the sum over its cluster: with grid 8 and cluster 4, four times 10 and four times 26.
// Without a cluster out[b] is b + 1.
extern "C" __global__ void cluster_sums(int* out) {
  __shared__ int shown;
  shown = blockIdx.x + 1;
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  unsigned blocks;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
  int sum = 0;
  for (unsigned rank = 0; rank < blocks; ++rank) {
    volatile int* theirs;
    asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(&shown), "r"(rank));
    sum += *theirs;
  }
  out[blockIdx.x] = sum;
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// Cooperative, with any block. `arrived` holds one 0. Every block waits for all the others, and
// out[b] becomes 1 + 2 + ... + the number of blocks. In a launch that is not cooperative, for which
// the driver sets up no workspace, out[b] becomes -1.
extern "C" __global__ void grid_sums(int* out, unsigned* arrived) {
  if (threadIdx.x != 0) return;
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
  if ((high | low) == 0) {
    out[blockIdx.x] = -1;
    return;
  }
  const unsigned total = gridDim.x * (gridDim.x + 1) / 2;
  unsigned seen = atomicAdd(arrived, blockIdx.x + 1);
  while (seen != total) seen = atomicAdd(arrived, 0);
  out[blockIdx.x] = seen;
}

// These two, of one thread each, go on one created stream, the second with `dependent`. `state`
// holds three zeros, and becomes {42, 1, 43}. Without `dependent` the second cannot start early:
// the first then gives up after a tenth of a second, and `state` becomes {42, 0, 43}.
extern "C" __global__ void slow_producer(volatile int* state) {
  asm volatile("griddepcontrol.launch_dependents;");
  for (int tries = 0; tries < 1000 && state[2] == 0; ++tries) __nanosleep(100000);
  state[1] = state[2];
  state[0] = 42;
}

extern "C" __global__ void early_consumer(volatile int* state) {
  state[2] = 1;
  asm volatile("griddepcontrol.wait;" ::: "memory");
  state[2] = state[0] + 1;
}
