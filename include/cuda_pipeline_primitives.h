// Asynchronous copies from global to shared memory. Before sm_80 they are ordinary copies.
#pragma once

#include "cuda_awbarrier_primitives.h"

#ifdef __CUDA__
// Copies `bytes` (4, 8 or 16, and aligned to that), of which the last `zeros` are zeros instead.
static __ANYWARP_DEVICE void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
#if __CUDA_ARCH__ >= 800
#define __ANYWARP_COPY(size, cache)                                                                       \
  if (bytes == size && zeros == 0) {                                                                      \
    __asm__ volatile("cp.async." cache ".shared.global [%0], [%1], " #size ";"                            \
                     : : "r"(unsigned(__cvta_generic_to_shared(to))), "l"(__cvta_generic_to_global(from)) \
                     : "memory");                                                                         \
    return;                                                                                               \
  }
  __ANYWARP_COPY(4, "ca")
  __ANYWARP_COPY(8, "ca")
  __ANYWARP_COPY(16, "cg")
#undef __ANYWARP_COPY
#endif
  __builtin_memcpy(__builtin_assume_aligned(to, 4), __builtin_assume_aligned(from, 4), bytes - zeros);
  __builtin_memset((char *)to + bytes - zeros, 0, zeros);
}

static __ANYWARP_DEVICE void __pipeline_commit() {
#if __CUDA_ARCH__ >= 800
  __asm__ volatile("cp.async.commit_group;" : : : "memory");
#endif
}

// Waits until at most `pending` committed batches are unfinished. PTX wants a constant, and waiting for more is safe.
static __ANYWARP_DEVICE void __pipeline_wait_prior(size_t pending) {
#if __CUDA_ARCH__ >= 800
#define __ANYWARP_WAIT(count) \
  if (pending >= count) { __asm__ volatile("cp.async.wait_group " #count ";" : : : "memory"); return; }
  __ANYWARP_WAIT(4)
  __ANYWARP_WAIT(3)
  __ANYWARP_WAIT(2)
  __ANYWARP_WAIT(1)
  __ANYWARP_WAIT(0)
#undef __ANYWARP_WAIT
#endif
}
#endif
