// threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma once

// nvcc lets a function of both sides name them, though the host must never get there.
#ifdef __CUDA_ARCH__
#define __ANYWARP_READ(special_register) return __nvvm_read_ptx_sreg_##special_register()
#else
#define __ANYWARP_READ(special_register) __builtin_trap()
#endif

// Each is an empty object whose members read a register, so a copy of one reads the same.
#define __ANYWARP_AXIS(axis, special_register)        \
  __declspec(property(get = __##axis)) unsigned axis; \
  static __ANYWARP_ANYWHERE unsigned __##axis() { __ANYWARP_READ(special_register##_##axis); }
#define __ANYWARP_VARIABLE(name, special_register)                \
  struct __cuda_builtin_##name {                                  \
    __ANYWARP_AXIS(x, special_register)                           \
    __ANYWARP_AXIS(y, special_register)                           \
    __ANYWARP_AXIS(z, special_register)                           \
    __ANYWARP_DEVICE operator uint3() const { return {x, y, z}; } \
    __ANYWARP_DEVICE operator dim3() const { return {x, y, z}; }  \
  };                                                              \
  extern const __device__ __attribute__((__weak__)) __cuda_builtin_##name name;
__ANYWARP_VARIABLE(threadIdx, tid)
__ANYWARP_VARIABLE(blockIdx, ctaid)
__ANYWARP_VARIABLE(blockDim, ntid)
__ANYWARP_VARIABLE(gridDim, nctaid)
#undef __ANYWARP_VARIABLE
#undef __ANYWARP_AXIS
#undef __ANYWARP_READ

__device__ const int warpSize = 32;
