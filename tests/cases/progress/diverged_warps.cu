// Threads that synchronise from different places: the two warps of a 64-lane wave, and the lanes of one warp.
#include <cstdio>

constexpr int T = 160;
constexpr unsigned ALL = ~0u;

__global__ void barriers_by_warp(int *out) {
  __shared__ int cells[T];
  int t = threadIdx.x;
  if (t / 32 % 2) {
    cells[t] = 3 * t;
    asm volatile("barrier.sync 0;" ::: "memory");
    out[t] = cells[t - 32];
  } else {
    cells[t] = t * t;
    asm volatile("barrier.sync 0;" ::: "memory");
    out[t] = cells[(t + 32) % T] + 1;
  }
}

__global__ void writes_then_returns(int *out) {
  __shared__ int cells[T];
  int t = threadIdx.x;
  if (t / 32 % 2 == 0) {
    cells[t] = 7 * t;
    out[t] = -1;
    return;
  }
  __syncthreads();
  out[t] = cells[t - 32] + __syncthreads_count(t % 3 == 0);
}

__global__ void warps_leave_a_loop_of_barriers(int *out) {
  __shared__ int cells[T];
  int t = threadIdx.x, sum = 0;
  for (int round = 0; round <= t / 32; ++round) {
    cells[t] = t + round;
    __syncthreads();
    sum += cells[T - 1 - t % 32];
    __syncthreads();
  }
  out[t] = sum;
}

__global__ void shuffles_from_both_sides(int *out) {
  int t = threadIdx.x, value = t * t;
  if (t % 3) {
    out[t] = 1;
    value = __shfl_xor_sync(ALL, value + 1, 1);
    value += __ballot_sync(ALL, t % 5 == 0) % 1000;
  } else {
    value = 2 * __shfl_xor_sync(ALL, value, 4);
    atomicExch(&out[t], 2);
    value -= __ballot_sync(ALL, true) % 777;
  }
  out[t] += value;
}

__global__ void halves_then_whole(int *out) {
  __shared__ int cells[T];
  int t = threadIdx.x;
  if (t % 32 < 16) {
    cells[t] = t;
    __syncwarp(0xffff);
    cells[t + 16] = cells[t ^ 5] + __match_any_sync(0xffff, t % 4);
    __syncwarp();
    out[t] = 1;
  } else {
    __syncwarp();
    out[t] = cells[t];
  }
}

// Each warp waits for the next, which shares its wave or lies in a later one, and then sums across its lanes.
__global__ void warps_in_falling_order(int *out) {
  __shared__ volatile int totals[T / 32 + 1];
  int t = threadIdx.x, warp = t / 32, total;
  if (t <= T / 32) totals[t] = t == T / 32;
  __syncthreads();
  do total = totals[warp + 1];
  while (__any_sync(ALL, total == 0));
  total += t % 7;
  for (int distance = 16; distance; distance /= 2) total += __shfl_xor_sync(ALL, total, distance);
  if (t % 32 == 0) totals[warp] = total % 1009 + 1;
  __syncthreads();
  out[t] = totals[t % (T / 32)];
}

__device__ void lock(int *word) {
  while (atomicCAS(word, 0, 1)) {}
  __threadfence_block();
}

__device__ void unlock(int *word) {
  __threadfence_block();
  atomicExch(word, 0);
}

__global__ void nested_locks_between_barriers(int *out) {
  __shared__ int locks[5], accounts[5];
  int t = threadIdx.x, seen = 0;
  if (t < 5) locks[t] = accounts[t] = 0;
  for (int round = 0; round < 2; ++round) {
    __syncthreads();
    if (t % 4 == round) {
      int first = t % 3, second = 3 + t / 4 % 2;
      lock(&locks[first]);
      lock(&locks[second]);
      accounts[first] += t;
      accounts[second] -= 2 * t;
      unlock(&locks[second]);
      unlock(&locks[first]);
    }
    seen += __shfl_down_sync(ALL, t, 1);
    __syncthreads();
    seen += accounts[t % 5];
  }
  out[t] = seen;
}

void run(const char *name, void (*kernel)(int *)) {
  int *out;
  cudaMallocManaged(&out, T * sizeof *out);
  kernel<<<1, T>>>(out);
  unsigned hash = cudaDeviceSynchronize();
  for (int t = 0; t < T; ++t) hash = hash * 31 + out[t];
  printf("%s: %d %d %d, hash %08x\n", name, out[1], out[48], out[T - 1], hash);
  cudaFree(out);
}

#define RUN(kernel) run(#kernel, kernel)

int main() {
  RUN(barriers_by_warp);
  RUN(writes_then_returns);
  RUN(warps_leave_a_loop_of_barriers);
  RUN(shuffles_from_both_sides);
  RUN(halves_then_whole);
  RUN(warps_in_falling_order);
  RUN(nested_locks_between_barriers);
}
