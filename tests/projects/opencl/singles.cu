// Single precision alone, though `printf` widens it and a large angle takes the slow way.
#include <cstdio>

__global__ void show(float angle, float tiny, float zero) {
  printf("%.4f %.4e %g %g %g\n", sinf(angle), tiny, zero, logf(zero), 2.5);
}

int main() {
  show<<<1, 1>>>(1e10f, -1.4587e-40f, 0);
  return cudaDeviceSynchronize();
}
