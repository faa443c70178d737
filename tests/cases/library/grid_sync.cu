// A cooperative launch in which every block reads what another wrote before each grid barrier.
// Not on: opencl
#include "check.h"
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void rotate(int *cells) {
  cg::grid_group grid = cg::this_grid();
  int me = grid.thread_rank(), count = grid.size(), value = me;
  for (int round = 0; round < 5; ++round) {
    cells[me] = value;
    grid.sync();
    value = cells[(me + 70) % count];
    cg::sync(grid);
  }
  CHECK(value == (me + 350) % count);
}

int main() {
  int *cells;
  cudaMalloc(&cells, 128 * sizeof(int));
  void *arguments[] = {&cells};
  for (int launch = 0; launch < 2; ++launch) cudaLaunchCooperativeKernel((void *)rotate, dim3(1, 2), 64, arguments);
  report("rotate");
}
