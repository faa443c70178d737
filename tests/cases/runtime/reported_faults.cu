// Checks that a failed assertion or a trap ends kernels that wait, reaches callbacks and copies, and lasts until a reset.
// Devices: cpu cpu-ref amd
// Message names: Assertion `blockIdx.x != 1` failed
#include <cassert>

#include "report.h"

__global__ void awaited(int *value) {
  assert(blockIdx.x != 1);
  while (atomicAdd(value, 0) == 0) {}
}
__global__ void traps_when_told(volatile int *gate) {
  while (*gate == 0) {}
  __trap();
}

int main() {
  int *value, copy;
  MUST(cudaMalloc(&value, sizeof(int)));
  MUST(cudaMemset(value, 0, sizeof(int)));
  awaited<<<2, 1>>>(value);
  printf("copy: %s\n", cudaGetErrorName(cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDeviceToHost)));
  printf("later: %s\n", cudaGetErrorName(cudaMalloc(&value, sizeof(int))));
  MUST(cudaDeviceReset());

  static cudaError_t status;
  MUST(cudaMallocHost(&value, sizeof(int)));
  *value = 0;
  traps_when_told<<<1, 40>>>(value);
  MUST(cudaStreamAddCallback(0, [](cudaStream_t, cudaError_t error, void *) { status = error; }, nullptr, 0));
  *(volatile int *)value = 1;
  printf("wait: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  printf("callback: %s\n", cudaGetErrorName(status));
}
