// What AVX2 has no instruction for: masked loads of bytes, and conversions from 64-bit integers.
// Devices: cpu
// Environment: ANYWARP_CPU=haswell
#include <cstdio>
#include <sys/mman.h>

__global__ void copy_between(const unsigned char *in, int *out, int first, int end) {
    int i = threadIdx.x;
    if (i >= first && i < end) out[i] = in[i];
}

__global__ void convert(const long long *in, double *as_signed, double *as_unsigned) {
    as_signed[threadIdx.x] = in[threadIdx.x];
    as_unsigned[threadIdx.x] = (unsigned long long)in[threadIdx.x];
}

int main() {
    // One page between two that may not be read.
    auto page = (unsigned char *)mmap(nullptr, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 4096;
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
    for (int i = 0; i < 4096; i++) page[i] = i % 251;
    cudaHostRegister(page, 4096, 0);
    int *out, wrong = 0;
    cudaMallocManaged(&out, 128 * sizeof *out);
    for (int count = 1; count <= 128; count++) {
        copy_between<<<1, 128>>>(page + 4096 - count, out, 0, count);
        cudaDeviceSynchronize();
        for (int i = 0; i < count; i++) wrong += out[i] != page[4096 - count + i];
        copy_between<<<1, 128>>>(page - 128 + count, out, 128 - count, 128);
        cudaDeviceSynchronize();
        for (int i = 0; i < count; i++) wrong += out[128 - count + i] != page[i];
    }
    printf("bytes at a page's edges: %d wrong, %s\n", wrong, cudaGetErrorName(cudaGetLastError()));

    long long *in;
    double *converted;
    cudaMallocManaged(&in, 512 * sizeof *in);
    cudaMallocManaged(&converted, 1024 * sizeof *converted);
    // Powers of two, their neighbours, and values that lie half way between two doubles.
    for (int i = 0; i < 512; i++) {
        unsigned long long power = 1ull << i / 8, near[] = {power, power - 1, power | power >> 53, power | 3 * (power >> 53)};
        in[i] = i % 2 ? -near[i / 2 % 4] : near[i / 2 % 4];
    }
    convert<<<1, 512>>>(in, converted, converted + 512);
    cudaDeviceSynchronize();
    wrong = 0;
    for (int i = 0; i < 512; i++) wrong += converted[i] != (double)in[i] || converted[512 + i] != (double)(unsigned long long)in[i];
    printf("conversions: %d wrong\n", wrong);
}
