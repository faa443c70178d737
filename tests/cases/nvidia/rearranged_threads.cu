// Launches kernels often enough that each form is tried in both directions, and checks the launches against the host.
// Devices: nvidia
#include <cstdio>
#include <cstdlib>
#include <vector>

// Blocks of 20 x 6 threads are not whole warps, and the grid overhangs both edges.
constexpr int WIDTH = 1013, HEIGHT = 571, N = WIDTH * HEIGHT;

struct Triple {
  int first, second, third;
};

__global__ void odd_blocks(const int *in, int *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < WIDTH && y < HEIGHT) out[y * WIDTH + x] = in[y * WIDTH + x] + threadIdx.x + 100 * blockIdx.x + gridDim.x;
}

// Some warps are incomplete, and in every fifth block the records do not lie end to end.
__global__ void records(const int *in, int *out) {
  int own = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.x % 5 == 2 ? own ^ 1 : own;
  if (i < N / 3 && i % 1000 != 7) ((Triple *)out)[i] = {in[i], in[i] + 1, in[i] * 2};
}

__global__ void sums_of_warps(const int *in, int *out) {
  __shared__ int sums[4];
  int i = blockIdx.x * blockDim.x + threadIdx.x, sum = i < N ? in[i] : 0;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (i < N) out[i] = sums[threadIdx.x / 32 ^ 1];
}

__host__ __device__ int steps_to_one(unsigned value) {
  int steps = 0;
  for (; value > 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
  return steps;
}

__global__ void uneven_work(const int *in, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < N && in[i] % 7 != 0) out[i] = steps_to_one(in[i]) + blockIdx.x;
}

int main() {
  setenv("ANYWARP_SPECIALISE", "always", 1);
  std::vector<int> input(N + 128), output(N), wanted(N);
  for (int i = 0; i < N; i++) input[i] = i * 7919u % 1000;
  int *in, *out;
  cudaMalloc(&in, N * sizeof(int));
  cudaMalloc(&out, N * sizeof(int));
  cudaMemcpy(in, input.data(), N * sizeof(int), cudaMemcpyHostToDevice);
  auto check = [&](const char *name, void (*kernel)(const int *, int *), dim3 grid, dim3 block, auto expected) {
    for (int i = 0; i < N; i++) wanted[i] = expected(i);
    int wrong = 0;
    for (int launch = 0; launch < 80; launch++) {
      cudaMemset(out, -1, N * sizeof(int));
      kernel<<<grid, block>>>(in, out);
      cudaMemcpy(output.data(), out, N * sizeof(int), cudaMemcpyDeviceToHost);
      wrong += output != wanted;
    }
    printf("%s: %d wrong\n", name, wrong);
  };
  check("odd blocks", odd_blocks, dim3(51, 96), dim3(20, 6),
        [&](int i) { return input[i] + i % WIDTH % 20 + 100 * (i % WIDTH / 20) + 51; });
  check("records", records, N / 128, 128, [&](int i) {
    int record = i / 3, fields[] = {input[record], input[record] + 1, input[record] * 2};
    return record < N / 3 && record % 1000 != 7 ? fields[i % 3] : -1;
  });
  check("sums of warps", sums_of_warps, N / 128 + 1, 128, [&](int i) {
    int sum = 0;
    for (int lane = 0; lane < 32; lane++) sum += input[(i / 32 ^ 1) * 32 + lane];
    return sum;
  });
  check("uneven work", uneven_work, N / 96 + 1, 96,
        [&](int i) { return input[i] % 7 ? steps_to_one(input[i]) + i / 96 : -1; });
  return cudaDeviceSynchronize();
}
