// The objects beside this file were built from it by the release that wrote format version 1. Never rebuild them.
//   anywarp cc -O2 -c main.cu -o whole.o -DWHOLE
//   anywarp cc -O2 -c main.cu -o finished.o -DWHOLE --offload-arch=cpu,sm_80
//   anywarp cc -O2 -dc main.cu -o separable-main.o
//   anywarp cc -O2 -dc main.cu -o separable-part.o -DPART
#include <cstdio>

#if defined WHOLE || defined PART
__device__ int twice(int value) { return 2 * value; }
#else
extern __device__ int twice(int value);
#endif

#ifndef PART
__constant__ int bias = 3;
__managed__ int total;
__device__ int (*step)(int) = twice;

struct Span {
    int *values;
    char scale;
};

__global__ void add_up(Span span) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = step(span.values[threadIdx.x]) * span.scale + bias;
    __syncthreads();
    int value = staged[blockDim.x - 1 - threadIdx.x];
    for (int distance = 16; distance; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0) atomicAdd(&total, value);
    if (threadIdx.x == 0) printf("%s %.1f, ", "root", sqrtf(staged[1] - 3));
}

int main() {
    int *values;
    cudaMallocManaged(&values, 64 * sizeof(int));
    for (int i = 0; i < 64; i++) values[i] = i;
    add_up<<<1, 64, 64 * sizeof(int)>>>({values, 2});
    cudaError_t status = cudaDeviceSynchronize();
    printf("total %d, %s\n", total, cudaGetErrorName(status));
}
#endif
