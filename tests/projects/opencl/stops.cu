// Faults that must end a kernel with a message, though OpenCL cannot stop one.
#include <cassert>
#include <cstdio>

__global__ void waitForFailed(volatile int *flag, int good) {
  if (threadIdx.x == 40) {
    assert(good);
    *flag = 1;
  }
  while (*flag == 0) {}
}

__device__ int descend(volatile int *flag, int depth) { return depth == 0 ? 0 : descend(flag, depth - 1) * 3 + *flag; }
__global__ void recurse(volatile int *flag, int depth) { *flag = descend(flag, depth); }

int main() {
  auto attempt = [](void (*kernel)(volatile int *, int), int threads, int argument) {
    int *flag;
    cudaMalloc(&flag, sizeof *flag);
    cudaMemset(flag, 0, sizeof *flag);
    kernel<<<1, threads>>>(flag, argument);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    cudaDeviceReset();
  };
  attempt(waitForFailed, 64, 0);
  attempt(recurse, 1, 500);
  attempt(recurse, 1, 1000000);
}
