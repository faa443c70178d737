// `launches once`, `launches shapes`, or `launches until DIRECTORY COUNT`, which goes on until that has so many entries.
// SLACK changes the kernel's integer argument, and not its result.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

__global__ void fill(int *out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = i * 3;
}

constexpr int COUNT = 1 << 16;

static bool launch(int *out, int threads) {
  int last = 0;
  cudaMemset(out, 0, COUNT * sizeof(int));
  fill<<<(COUNT + threads - 1) / threads, threads>>>(out, COUNT + (getenv("SLACK") ? atoi(getenv("SLACK")) : 0));
  cudaMemcpy(&last, out + COUNT - 1, sizeof last, cudaMemcpyDeviceToHost);
  return last == (COUNT - 1) * 3;
}

static int entries(const char *directory) {
  int count = 0;
  for (const auto &file : std::filesystem::directory_iterator(directory)) count += !file.path().has_extension();
  return count;
}

int main(int, char **arguments) {
  std::string mode = arguments[1];
  int *out, multiprocessors = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  bool right = cudaMalloc(&out, COUNT * sizeof(int)) == cudaSuccess && launch(out, 128);
  for (int threads = 200; mode == "shapes" && threads < 230; ++threads) right = right && launch(out, threads);
  while (mode == "until" && right && entries(arguments[2]) < atoi(arguments[3])) right = launch(out, 128);
  printf("%s on %d\n", right ? "right" : cudaGetErrorName(cudaGetLastError()), multiprocessors);
}
