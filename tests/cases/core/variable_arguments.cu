// A device function with `...`, whose arguments differ in size and alignment.
#include <cstdarg>

struct Pair { char tag; long amount; };

__device__ long total(int count, ...) {
  va_list rest, again;
  va_start(rest, count);
  va_copy(again, rest);
  long sum = va_arg(again, int);
  while (count--) sum += va_arg(rest, int);
  sum += va_arg(rest, double);
  sum += va_arg(rest, Pair).amount;
  va_end(again);
  va_end(rest);
  return sum;
}

__global__ void run(long *out) { out[threadIdx.x] = total(2, threadIdx.x, '\n', 300.f, Pair{'x', 4000}); }

int main() {
  long *out;
  cudaMallocManaged(&out, 40 * sizeof *out);
  run<<<1, 40>>>(out);
  cudaDeviceSynchronize();
  printf("%ld %ld\n", out[0], out[39]);
}
