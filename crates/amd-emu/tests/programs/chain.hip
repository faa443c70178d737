// Each thread waits for the one before it. anywarp builds this as a whole program, and plain clang as a module.
#ifdef WHOLE_PROGRAM
#include <cstdio>
#include <hip/hip_runtime.h>
#define KERNEL __global__ void
#define THREAD threadIdx.x
#else
#include "module.h"
#endif

#if defined(WHOLE_PROGRAM) || defined(__AMDGCN__)
KERNEL chain(int *cells) {
  int i = THREAD, value = -1;
  while (value == -1) {
    value = __hip_atomic_load(&cells[i], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
    if (value != -1) __hip_atomic_store(&cells[i + 1], value + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  }
}
#endif

#ifndef __AMDGCN__
int main(int, char **arguments) {
  int *cells;
  hipHostMalloc(reinterpret_cast<void **>(&cells), 3 * sizeof(int), 0);
  cells[0] = 40, cells[1] = cells[2] = -1;
#ifdef WHOLE_PROGRAM
  chain<<<1, 2>>>(cells);
  hipDeviceSynchronize();
#else
  load(arguments[1]);
  run("chain", {1}, {2}, cells);
#endif
  printf("%d\n", cells[2]);
}
#endif
