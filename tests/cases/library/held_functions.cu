// nvstd::function on both sides.
#include "check.h"
#include <nvfunctional>

__host__ __device__ int negated(int x) { return -x; }

__host__ __device__ bool holds(int t) {
  nvstd::function<int(int)> counter = [t](int step) mutable { return t += step; }, chosen, none;
  counter(1);
  if (t % 2) chosen = counter;
  else chosen = negated;
  return chosen(10) == (t % 2 ? t + 11 : -10) && counter(0) == t + 1 && none == nullptr && chosen;
}

__global__ void run() { CHECK(holds(threadIdx.x)); }

int main() {
  run<<<1, 40>>>();
  report("device");
  printf("host: %d %d\n", holds(2), holds(3));
}
