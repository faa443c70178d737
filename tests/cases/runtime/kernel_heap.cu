// Checks that many threads allocate and free at once without overlap, that a full heap says so, and that it empties.
// Not on: nvidia
#include "report.h"

constexpr int THREADS = 2048;
__device__ int *blocks[THREADS];
__device__ int missing, overwritten;

__device__ int words(int thread, int round) { return 1 + (thread * 37 + round * 101) % 300; }

__global__ void churn(int round) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (int *old = blocks[thread]) {
    for (int i = 0; i < words(thread, round - 1); ++i)
      if (old[i] != thread) atomicAdd(&overwritten, 1);
    free(old);
  }
  int *block = blocks[thread] = round < 12 ? (int *)malloc(words(thread, round) * sizeof(int)) : nullptr;
  if (!block && round < 12) atomicAdd(&missing, 1);
  for (int i = 0; block && i < words(thread, round); ++i) block[i] = thread;
}

__global__ void large() {
  void *first = malloc(5 << 20), *second = malloc(5 << 20);
  printf("%d missing, %d overwritten, large %d %d, %.*s|%.2s|%*d\n", missing, overwritten, !!first, !!second, 3, "abcdef", "xyz", 4, 7);
}

int main() {
  for (int round = 0; round <= 12; ++round) churn<<<THREADS / 128, 128>>>(round);
  large<<<1, 1>>>();
  MUST(cudaDeviceSynchronize());
}
