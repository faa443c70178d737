// Checks that the null stream can mean each thread's own, in calls and in <<<...>>>.
// Flags: --default-stream per-thread
// Not on: opencl
#include <thread>

#include "report.h"

__global__ void hold(volatile int *gate) { while (*gate == 0) {} }
__global__ void store(volatile int *place, int value) { *place = value; }

int main() {
  int *gate, *value;
  MUST(cudaMallocHost(&gate, sizeof(int)));
  MUST(cudaMalloc(&value, sizeof(int)));
  store<<<1, 1>>>(gate, 0);
  hold<<<1, 1>>>(gate);
  std::thread([&] {
    store<<<1, 1>>>(value, 7);
    printf("value %d\n", fetch(value));
  }).join();
  SHOW(cudaStreamQuery(0));
  *(volatile int *)gate = 1;
  SHOW(cudaStreamSynchronize(0));
}
