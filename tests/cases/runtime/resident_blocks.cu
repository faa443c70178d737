// Checks that a grid whose blocks all wait for each other ends, as it does on a GPU, with more blocks than cores.
// Not on: opencl
#include "report.h"

__global__ void meet(unsigned *arrived, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    if (threadIdx.x == 0) {
      atomicAdd(arrived, 1);
      while (atomicAdd(arrived, 0) < round * gridDim.x) {}
    }
    __syncthreads();
  }
}

int main() {
  setenv("ANYWARP_THREADS", "1", 1);
  unsigned *arrived;
  MUST(cudaMalloc(&arrived, sizeof(unsigned)));
  for (int launch = 0; launch < 3; ++launch) {
    MUST(cudaMemset(arrived, 0, sizeof(unsigned)));
    meet<<<40, 32>>>(arrived, 5);
    printf("%u\n", fetch(arrived));
  }
}
