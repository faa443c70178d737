// The parts of the C library that device code can call, and that CUDA files use without an #include.
#pragma once

extern "C" {
// The system calls of NVIDIA's PTX ABI. clang turns printf into vprintf.
__device__ int printf(const char *format, ...);
__device__ int vprintf(const char *format, const char *arguments);
__device__ void *malloc(__SIZE_TYPE__ bytes) __attribute__((__nothrow__, __malloc__));
__device__ void free(void *pointer) __attribute__((__nothrow__));
__device__ void __assertfail(const char *message, const char *file, unsigned line, const char *function,
                             __SIZE_TYPE__ char_size);
}

// Declared ahead of the host's headers, so that their `using ::memcpy` brings these into std as well.
static __ANYWARP_DEVICE void __assert_fail(const char *message, const char *file, unsigned line, const char *function) {
  __assertfail(message, file, line, function, sizeof(char));
}
static __ANYWARP_DEVICE void *memcpy(void *to, const void *from, __SIZE_TYPE__ bytes) {
  return __builtin_memcpy(to, from, bytes);
}
static __ANYWARP_DEVICE void *memset(void *to, int value, __SIZE_TYPE__ bytes) {
  return __builtin_memset(to, value, bytes);
}

static __ANYWARP_DEVICE long clock() { return __nvvm_read_ptx_sreg_clock64(); }
static __ANYWARP_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }

#include <assert.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <math.h>
#include <new>
#include <utility>

#ifdef __cpp_aligned_new
// The heap aligns to 16 bytes. An object that needs more has the start of its block just before it.
__ANYWARP_DEVICE void *operator new(size_t bytes, std::align_val_t alignment) {
  size_t step = size_t(alignment) < 16 ? 16 : size_t(alignment);
  char *block = (char *)malloc(bytes + step);
  if (!block) return nullptr;
  void **object = (void **)(block + step - size_t(block) % step);
  object[-1] = block;
  return object;
}
__ANYWARP_DEVICE void *operator new[](size_t bytes, std::align_val_t alignment) { return operator new(bytes, alignment); }
#define __ANYWARP_DELETE(...)                                                     \
  __ANYWARP_DEVICE void operator __VA_ARGS__ noexcept {                           \
    if (object) free(((void **)object)[-1]);                                      \
  }
__ANYWARP_DELETE(delete(void *object, std::align_val_t))
__ANYWARP_DELETE(delete[](void *object, std::align_val_t))
__ANYWARP_DELETE(delete(void *object, size_t, std::align_val_t))
__ANYWARP_DELETE(delete[](void *object, size_t, std::align_val_t))
#undef __ANYWARP_DELETE
#endif
