// Prints which architecture's code ran. BROKEN and WIDER each spoil the code for sm_90 alone.
#include <cstdio>

struct Result {
  int *value;
#if defined(WIDER) && __CUDA_ARCH__ >= 900
  int extra;
#endif
};

__global__ void identify(Result result) {
#if defined(BROKEN) && __CUDA_ARCH__ >= 900
  undeclared();
#elif defined(__CUDA_ARCH__)
  *result.value = __CUDA_ARCH__ + 1;
#endif
}

int main() {
  Result result;
  cudaMallocManaged(&result.value, sizeof(int));
  identify<<<1, 1>>>(result);
  cudaDeviceSynchronize();
  printf("%d\n", *result.value);
}
