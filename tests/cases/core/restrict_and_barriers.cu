// Checks that a function's __restrict__ pointers do not let its stores and loads cross a barrier.
#include <cstdio>

__device__ void scan(float *__restrict__ sums, float *__restrict__ out, float scale) {
  int place = 64 + threadIdx.x;
  sums[threadIdx.x] = 0;
  sums[place] = threadIdx.x * scale + 1;
#pragma unroll
  for (int distance = 1; distance < 64; distance *= 2) {
    __syncthreads();
    float sum = sums[place] + sums[place - distance];
    __syncthreads();
    sums[place] = sum;
  }
  out[threadIdx.x] = sums[place];
}

__global__ void run(float *out, float scale) {
  __shared__ float sums[128];
  scan(sums, out, scale);
}

int main() {
  float *out;
  cudaMallocManaged(&out, 64 * sizeof(float));
  run<<<1, 64>>>(out, 2);
  cudaDeviceSynchronize();
  printf("%g %g %g %g\n", out[0], out[1], out[40], out[63]);
}
