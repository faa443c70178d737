// A kernel is compiled for a few block shapes. Further ones share code that assumes less.
#include <cstdio>

__global__ void place(int *out) {
    int number = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    atomicAdd(&out[number], threadIdx.x + 2000 * threadIdx.y + 4000000 * threadIdx.z + 1);
}

__global__ void place_by_warp(int *out) {
    int number = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    int own = threadIdx.x + 2000 * threadIdx.y + 4000000 * threadIdx.z + 1;
    out[number] = __shfl_sync(__activemask(), own, number % 32);
}

int main() {
    int *out, wrong = 0;
    cudaMallocManaged(&out, 1024 * sizeof *out);
    const dim3 shapes[] = {1, 2, 3, 4, 6, 7, 5, 17, 100, 1000, {16, 3}, {48, 5, 2}, {32, 32}, {7, 9}, {1, 70}, {8, 4, 3}};
    for (auto kernel : {place, place_by_warp}) {
        for (dim3 shape : shapes) {
            cudaMemset(out, 0, 1024 * sizeof *out);
            kernel<<<1, shape>>>(out);
            cudaDeviceSynchronize();
            for (int number = 0; number < 1024; number++) {
                int x = number % shape.x, y = number / shape.x % shape.y, z = number / shape.x / shape.y;
                wrong += out[number] != (z < shape.z ? x + 2000 * y + 4000000 * z + 1 : 0);
            }
        }
    }
    printf("%d wrong\n", wrong);
}
