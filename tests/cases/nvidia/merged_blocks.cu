// Launches kernels often enough that each merged form is tried, and checks every launch against the host.
// Devices: nvidia
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifndef LAUNCHES
#define LAUNCHES 120
#endif

// The grid is large enough to be merged, no factor divides it, and the last block is partly idle.
constexpr int BLOCKS = 1601, THREADS = 64, N = BLOCKS * THREADS - 21;

__host__ __device__ int collatz(unsigned value) {
  int steps = 0;
  for (; value > 1 && steps < 40; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
  return steps;
}

__global__ void uneven_loops(const int *in, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= N) return;
  out[i] = collatz(in[i]) + gridDim.x;
}

__global__ void reverse_twice(const int *in, int *out) {
  __shared__ int fixed[THREADS];
  extern __shared__ int dynamic[];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  fixed[t] = i < N ? in[i] : 0;
  __syncthreads();
  dynamic[t] = fixed[THREADS - 1 - t] + t;
  __syncthreads();
  if (i < N) out[i] = dynamic[THREADS - 1 - t];
}

__global__ void local_table(const int *in, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, table[8];
  int value = i < N ? in[i] : 0, neighbour = __shfl_xor_sync(~0u, value, 1);
  for (int k = 0; k < 8; k++) table[(k + value) % 8] = k * neighbour;
  if (i < N) out[i] = table[blockIdx.x % 8];
}

int main() {
  setenv("ANYWARP_SPECIALISE", "always", 1);
  std::vector<int> input(N + 1), output(N);
  for (int i = 0; i < N; i++) input[i] = i * 7919u % 1000;
  int *in, *out;
  cudaMalloc(&in, N * sizeof(int));
  cudaMalloc(&out, N * sizeof(int));
  cudaMemcpy(in, input.data(), N * sizeof(int), cudaMemcpyHostToDevice);
  auto check = [&](const char *name, void (*kernel)(const int *, int *), auto expected) {
    int wrong = 0;
    for (int launch = 0; launch < LAUNCHES; launch++) {
      cudaMemset(out, -1, N * sizeof(int));
      kernel<<<BLOCKS, THREADS, THREADS * sizeof(int)>>>(in, out);
      cudaMemcpy(output.data(), out, N * sizeof(int), cudaMemcpyDeviceToHost);
      for (int i = 0; i < N; i++) wrong += output[i] != expected(i);
    }
    printf("%s: %d wrong\n", name, wrong);
  };
  check("uneven loops", uneven_loops, [&](int i) { return collatz(input[i]) + BLOCKS; });
  check("shared memory", reverse_twice, [&](int i) { return input[i] + THREADS - 1 - i % THREADS; });
  check("locals and shuffles", local_table, [&](int i) { return (i / THREADS % 8 + 8 - input[i] % 8) % 8 * input[i ^ 1]; });
  return cudaDeviceSynchronize();
}
