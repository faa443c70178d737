#include <cassert>
#include <cstdio>
#include <initializer_list>

__global__ void check(int value) {
  if (value == 2) __trap();
  assert(value == 1);
}

int main() {
  for (int value : {0, 2, 1}) {
    void *memory;
    check<<<1, 1>>>(value);
    cudaError_t error = cudaDeviceSynchronize();
    printf("%s %d\n", cudaGetErrorName(error), cudaMalloc(&memory, 4));
    cudaDeviceReset();
  }
}
