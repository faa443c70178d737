#include <cstdio>

template <class T> __global__ void third(T *value) { *value /= 3; }

template <class T> void attempt() {
  T *value;
  cudaMallocManaged(&value, sizeof(T));
  *value = 6;
  third<<<1, 1>>>(value);
  cudaError_t launched = cudaGetLastError(), ended = cudaDeviceSynchronize();
  printf("%s %d %g\n", cudaGetErrorName(launched), ended, double(*value));
}

int main() {
  attempt<double>();
  attempt<float>();
}
