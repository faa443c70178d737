// Checks that functions of constants are exact where the answer is whole, as under nvcc. libdevice's pow is not.
#include <cstdio>

__device__ double power(double base, double exponent) { return pow(base, exponent); }

__global__ void show() {
  printf("%.17g %.17g %.17g\n", pow(2.0, 23.0), power(0.5, 23.0) * 8388608, power(10, 15));
  printf("%.9g %.17g %.17g\n", powf(3, 7), log10(exp10(5.0)), 4 * atan(1.0));
}

int main() {
  show<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
