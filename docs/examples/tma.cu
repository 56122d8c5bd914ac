// Transposes a matrix. The copy engine of compute capability 9.0 loads each block's tile.
#include <cuda.h>

#include <cuda/ptx>
#include <cuda/std/mdspan>

namespace ptx = cuda::ptx;
using Matrix = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;

extern "C" __global__ void transpose(const __grid_constant__ CUtensorMap source, Matrix out) {
  __shared__ alignas(128) float tile[32][32];
  __shared__ cuda::std::uint64_t loaded;
  const int corner[] = {int(blockIdx.x) * 32, int(blockIdx.y) * 32};
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    ptx::mbarrier_init(&loaded, 1);
    ptx::fence_proxy_async(ptx::space_shared);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &loaded,
                                   sizeof tile);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &source, corner,
                              &loaded);
  }
  __syncthreads();
  while (!ptx::mbarrier_try_wait_parity(&loaded, 0)) {
  }
  const int row = corner[0] + threadIdx.y, column = corner[1] + threadIdx.x;
  if (row < out.extent(0) && column < out.extent(1)) {
    out(row, column) = tile[threadIdx.x][threadIdx.y];
  }
}
