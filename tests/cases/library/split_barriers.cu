// Barriers at which arriving and waiting are apart: libcu++'s, its pipeline, and the primitives beneath them.
// Flags: -arch=sm_80
#include "check.h"
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>

__device__ int source[3][64];

__global__ void primitives() {
  __shared__ __mbarrier_t barrier;
  __shared__ int tile[64];
  int t = threadIdx.x;
  source[0][t] = t, source[1][t] = 100 + t, source[2][t] = 200 + t;
  if (t == 0) __mbarrier_init(&barrier, 64);
  __syncthreads();
  __pipeline_memcpy_async(tile + t, source[1] + t, 4);
  __pipeline_arrive_on(&barrier);
  __mbarrier_token_t token = __mbarrier_arrive(&barrier);
  while (!__mbarrier_test_wait(&barrier, token)) {}
  CHECK(tile[63 - t] == 163 - t && __mbarrier_test_wait_parity(&barrier, 0));
}

__global__ void classes() {
  auto block = cooperative_groups::this_thread_block();
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ int tiles[2][64];
  int t = threadIdx.x;
  if (t == 0) init(&barrier, 64);
  block.sync();
  tiles[0][t] = -t;
  barrier.wait(barrier.arrive());
  CHECK(tiles[0][63 - t] == t - 63);
  barrier.arrive_and_wait();

  auto pipeline = cuda::make_pipeline(block, &state);
  for (int stage = 0, fetched = 0; stage < 3; ++stage) {
    for (; fetched < min(3, stage + 2); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], source[fetched], sizeof tiles[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    CHECK(tiles[stage % 2][63 - t] == 100 * stage + 63 - t);
    pipeline.consumer_release();
  }
}

int main() {
  primitives<<<1, 64>>>();
  report("primitives");
  classes<<<2, 64>>>();
  report("classes");
}
