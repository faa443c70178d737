// Ways of ordering accesses that look like races, and about which `anywarp check` must say nothing.
// Not on: opencl
#include <cooperative_groups.h>
#include <cstdio>

struct Padded { char tag; double value; };

__device__ unsigned finished;
__device__ const char greeting[] = "total";

// The last block to finish adds up the others' results.
__global__ void lastBlock(int *partial, int *total) {
  __shared__ bool isLast;
  if (threadIdx.x == 5) partial[blockIdx.x] = blockIdx.x;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) isLast = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (isLast && threadIdx.x < gridDim.x) atomicAdd(total, partial[threadIdx.x]);
}

__global__ void wholeGrid(int *cells, int *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, n = gridDim.x * blockDim.x;
  cells[i] = i;
  cooperative_groups::this_grid().sync();
  atomicAdd(total, cells[n - 1 - i]);
}

__global__ void halfWarps(int *total) {
  __shared__ char bytes[32];
  int lane = threadIdx.x;
  bytes[lane] = lane;
  __syncwarp(lane < 16 ? 0xffff : 0xffff0000);
  int seen = *total, expected;
  do seen = atomicCAS(total, expected = seen, seen + bytes[lane ^ 15]);
  while (seen != expected);
}

__global__ void fill(Padded *items) { items[threadIdx.x].tag = 1, items[threadIdx.x].value = 2; }
__global__ void copy(Padded *items) { items[threadIdx.x + 8] = items[threadIdx.x]; }
__global__ void show(const char *label, int *total) { printf("%s %s %d\n", greeting, label, *total); }

int main() {
  int *cells, *total;
  char *label;
  Padded *items;
  cudaMalloc(&cells, 128 * sizeof(int));
  cudaMalloc(&total, sizeof(int));
  cudaMalloc(&label, 3);
  cudaMalloc(&items, 16 * sizeof(Padded));
  cudaMemset(total, 0, sizeof(int));
  cudaMemcpy(label, "is", 3, cudaMemcpyHostToDevice);
  lastBlock<<<20, 64>>>(cells, total);
  void *arguments[] = {&cells, &total};
  cudaLaunchCooperativeKernel((void *)wholeGrid, 2, 64, arguments);
  halfWarps<<<1, 32>>>(total);
  fill<<<1, 8>>>(items);
  copy<<<1, 8>>>(items);
  show<<<1, 1>>>(label, total);
  for (void *allocation : {(void *)cells, (void *)total, (void *)label, (void *)items}) cudaFree(allocation);
}
