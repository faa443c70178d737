// Checks that memory stays flat over a million launches, and that a device which has run out of it recovers.
// Devices: cpu
#include <vector>

#include "report.h"

__global__ void count(int *total, int amount) { *total += amount > 0; }

static long resident_pages() {
  long size = 0, resident = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%ld %ld", &size, &resident) != 2) exit(1);
  fclose(file);
  return resident;
}

static void launch(int *total, int launches) {
  for (int i = 1; i <= launches; ++i) count<<<1, 1>>>(total, i);
}

int main() {
  int *total;
  MUST(cudaMalloc(&total, sizeof(int)));
  MUST(cudaMemset(total, 0, sizeof(int)));
  launch(total, 200000);
  long before = resident_pages();
  launch(total, 800000);
  // Launches that each left 32 bytes behind would exceed this.
  bool is_flat = resident_pages() - before < 6000;
  printf("%d launches, flat %d\n", fetch(total), is_flat);

  size_t free, whole;
  MUST(cudaMemGetInfo(&free, &whole));
  std::vector<void *> blocks;
  for (void *block; cudaMalloc(&block, whole / 16) == cudaSuccess;) blocks.push_back(block);
  printf("%s after at most 16: %d\n", cudaGetErrorName(cudaGetLastError()), !blocks.empty() && blocks.size() <= 16);
  for (void *block : blocks) MUST(cudaFree(block));
  MUST(cudaMalloc(&blocks[0], whole / 16));
}
