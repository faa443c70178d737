// Outputs larger than a processor's caches bypass them, but only in whole, aligned lines.
// Devices: cpu
// Flags: -O2
#include <cstdio>

__host__ __device__ unsigned expected(size_t word) { return word * 2654435761u; }

__global__ void words(unsigned *out, size_t count) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < count) out[i] = expected(i);
}

__global__ void quads(uint4 *out, size_t count) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < count) out[i] = {expected(4 * i), expected(4 * i + 1), expected(4 * i + 2), expected(4 * i + 3)};
}

// Leaves a gap in every line.
__global__ void clear_three_of_four(uint4 *out) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    out[i].x = out[i].y = out[i].w = 0;
}

int main() {
    const size_t count = 80 << 20, slack = 64;
    unsigned *memory;
    cudaMallocManaged(&memory, (count + slack) * sizeof *memory);
    auto wrong = [&](size_t first, size_t length, auto &&value) {
        cudaDeviceSynchronize();
        size_t found = 0;
        for (size_t i = 0; i < count + slack; i++) found += memory[i] != (i - first < length ? value(i - first) : 0);
        return found;
    };
    for (size_t first : {0, 3}) {
        cudaMemset(memory, 0, (count + slack) * sizeof *memory);
        words<<<count / 256, 256>>>(memory + first, count - 5);
        printf("words from %zu: %zu wrong\n", first, wrong(first, count - 5, expected));
    }
    cudaMemset(memory, 0, (count + slack) * sizeof *memory);
    quads<<<count / 4 / 128, 128>>>((uint4 *)memory, count / 4);
    printf("quads: %zu wrong\n", wrong(0, count, expected));
    clear_three_of_four<<<count / 4 / 128, 128>>>((uint4 *)memory);
    printf("gaps: %zu wrong\n", wrong(0, count, [](size_t i) { return i % 4 == 2 ? expected(i) : 0; }));
}
