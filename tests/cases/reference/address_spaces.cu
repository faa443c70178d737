// Pointers to each kind of memory in tables, in calls that stay calls, and as offsets into shared memory.
#include <cstdio>

constexpr int T = 8;
struct Large { int values[900]; };
struct alignas(64) Aligned { double value; };

__device__ int variable = 3;
__constant__ int constants[2] = {7, 8};

__device__ __noinline__ int changes_its_copy(Large large, int at) { return ++large.values[at] + large.values[at + 1]; }
__device__ __noinline__ int position(int depth) {
  return depth ? position(depth - 1) * 2 % 9973 : blockDim.x * 1000 + gridDim.x * 100 + threadIdx.x;
}
__device__ __noinline__ void odd_threads_exit() {
  if (threadIdx.x % 2) asm("exit;");
}

__global__ void arguments(int *out, Large large, Aligned aligned) {
  int t = threadIdx.x;
  out[t] = changes_its_copy(large, t) + large.values[t] + aligned.value + position(t % 3);
}

__global__ void tables(int *out) {
  __shared__ int first[4], second[4];
  const int *shared[] = {first, second, first + 2}, *global[] = {&variable, constants, constants + 1};
  int t = threadIdx.x;
  if (t < 4) first[t] = t, second[t] = 9;
  if (t == 0) variable = 13;
  __syncthreads();
  out[t] = *shared[t % 3] * 100 + *global[t / 3];
}

__global__ void windows(int *out) {
  extern __shared__ int words[];
  extern __shared__ long long longs[];
  int t = threadIdx.x, high;
  longs[t] = (t + 1ll) << 32;
  __syncthreads();
  unsigned offset = __cvta_generic_to_shared(&words[2 * (T - 1 - t) + 1]);
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(high) : "r"(offset));
  out[t] = high * 10 + __isShared(t % 2 ? words + t : out);
}

__global__ void exits(int *out) {
  odd_threads_exit();
  out[threadIdx.x] = __ballot_sync(~0u, 1);
}

template <class... Arguments> void run(const char *name, void (*kernel)(int *, Arguments...), Arguments... values) {
  int *out;
  cudaMallocManaged(&out, T * sizeof *out);
  cudaMemset(out, 0, T * sizeof *out);
  kernel<<<1, T, T * sizeof(long long)>>>(out, values...);
  printf("%s: %s,", name, cudaGetErrorName(cudaDeviceSynchronize()));
  for (int t = 0; t < T; ++t) printf(" %d", out[t]);
  puts("");
}

int main() {
  // With recursion, NVIDIA's driver cannot work out how much stack the copy of `large` needs.
  cudaDeviceSetLimit(cudaLimitStackSize, 8 << 10);
  Large large;
  for (int i = 0; i < 900; ++i) large.values[i] = i;
  run("arguments", arguments, large, Aligned{2});
  run("tables", tables);
  run("windows", windows);
  run("exits", exits);
}
