// Checks barriers that threads reach by different ways, and values that must outlive them.
// Allows fibers
#include <cstdio>

constexpr int T = 96;

// The thread that returns has written, and the others must see that after the barrier.
__global__ void writeAndReturn(int *out, int n) {
  __shared__ int cells[T];
  int t = threadIdx.x;
  if (t >= n) {
    cells[t] = -t;
    return;
  }
  cells[t] = t * t;
  __syncthreads();
  out[t] = cells[T - 1 - t];
}

// What was read before a barrier stays as it was, though its cell is overwritten.
__global__ void swapInPlace(int *out, int n) {
  __shared__ int cells[T];
  int t = threadIdx.x;
  cells[t] = t + n;
  __syncthreads();
  int partner = cells[t ^ 1];
  __syncthreads();
  cells[t] = partner * 3;
  __syncthreads();
  out[t] = partner + cells[T - 1 - t];
}

// Both sides have barriers, and one thread's value passes through a shared tail.
__global__ void eitherSide(int *out, int n) {
  __shared__ int warps[T / 32];
  int t = threadIdx.x, sum = t;
  if (n > 50) {
    for (int distance = 1; distance < 32; distance *= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (t % 32 == 0) warps[t / 32] = sum;
    __syncthreads();
    if (t == 0) sum += warps[1] + warps[2];
  } else {
    sum = __syncthreads_count(t < n);
    if (t == 0) sum += out[1];
  }
  if (t == 0) out[0] = sum;
}

// Threads leave the loop at different times, and those that stay go on meeting.
__global__ void thinningLoop(int *out, int n) {
  int t = threadIdx.x, seen = 0;
  for (int round = 0; round <= t % 7; ++round) seen = seen * 3 + __syncthreads_count(t < n);
  out[t] = seen;
}

__device__ int sumOfHalves(int *cells, int width) {
  if (width == 1) return cells[0];
  if (threadIdx.x < width / 2) cells[threadIdx.x] += cells[threadIdx.x + width / 2];
  __syncthreads();
  return sumOfHalves(cells, width / 2) * 3 % 10007 + width;
}

__global__ void inRecursion(int *out, int n) {
  __shared__ int cells[T];
  cells[threadIdx.x] = threadIdx.x ^ n;
  __syncthreads();
  out[threadIdx.x] = sumOfHalves(cells, n > 50 ? 64 : 16);
}

static void run(const char *label, void (*kernel)(int *, int)) {
  int h[T], *d;
  cudaMalloc(&d, sizeof h);
  printf("%s:", label);
  for (int n : {40, 70}) {
    cudaMemset(d, 0, sizeof h);
    kernel<<<1, T>>>(d, n);
    cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    for (int value : h) hash = hash * 31 + value;
    printf(" %d %u", h[0], hash);
  }
  printf("\n");
  cudaFree(d);
}

int main() {
  run("write and return", writeAndReturn);
  run("swap in place", swapInPlace);
  run("either side", eitherSide);
  run("thinning loop", thinningLoop);
  run("in recursion", inRecursion);
}
