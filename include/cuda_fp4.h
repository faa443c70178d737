// 4-bit floating-point storage types and their conversions.
#ifndef __CUDA_FP4_H__
#define __CUDA_FP4_H__
#define __CUDA_FP4_TYPES_EXIST__

#include "cuda_fp8.h"

typedef unsigned char __nv_fp4_storage_t, __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp4x4_storage_t;
typedef enum __nv_fp4_interpretation_t { __NV_E2M1 } __nv_fp4_interpretation_t;

__ANYWARP_FP8_TYPES(__nv_fp4, e2m1, explicit, )

#define __ANYWARP_TO_FP4(name, type, pair_name, pair_type)                                                         \
  __ANYWARP_ANYWHERE unsigned char __nv_cvt_##name##_to_fp4(type value, __nv_fp4_interpretation_t,                 \
                                                            cudaRoundMode mode) {                                  \
    return __anywarp::e2m1::narrow(__anywarp::round_to_odd(value),                                                 \
                                   mode == cudaRoundZero ? __anywarp::rounding::rz : __anywarp::rounding::rn);     \
  }                                                                                                                \
  __ANYWARP_ANYWHERE unsigned char __nv_cvt_##pair_name##_to_fp4x2(pair_type pair, __nv_fp4_interpretation_t kind, \
                                                                   cudaRoundMode mode) {                           \
    return __nv_cvt_##name##_to_fp4(pair.x, kind, mode) | __nv_cvt_##name##_to_fp4(pair.y, kind, mode) << 4;       \
  }
__ANYWARP_TO_FP4(float, float, float2, float2)
__ANYWARP_TO_FP4(double, double, double2, double2)
__ANYWARP_TO_FP4(halfraw, __half, halfraw2, __half2)
__ANYWARP_TO_FP4(bfloat16raw, __nv_bfloat16, bfloat16raw2, __nv_bfloat162)
#undef __ANYWARP_TO_FP4

__ANYWARP_ANYWHERE __half_raw __nv_cvt_fp4_to_halfraw(unsigned char bits, __nv_fp4_interpretation_t) {
  return __float2half(__anywarp::e2m1::widen(bits));
}
__ANYWARP_ANYWHERE __half2_raw __nv_cvt_fp4x2_to_halfraw2(unsigned char bits, __nv_fp4_interpretation_t) {
  return __float22half2_rn(__anywarp::widen_pair<__anywarp::e2m1>(bits));
}

#endif
