// Floating-point formats of 8 bits or fewer, and the class shapes that cuda_fp8.h, cuda_fp4.h and hip_fp8.h give them.
#pragma once

#include "../../cuda_bf16.h"

namespace __anywarp {

// `_Largest` is the largest finite magnitude. Formats whose NaN is 0x80 have no negative zero.
template <int _MantissaBits, int _Bias, unsigned _Largest, bool _HasInfinity, unsigned _NaN> struct fp8_format {
  static const int width = 8;
  typedef magnitudes<_MantissaBits, _Bias> finite;

  static __ANYWARP_ANYWHERE unsigned char narrow(float value, bool saturate = true) {
    unsigned magnitude = finite::round(value, rounding::rn), sign = reinterpret<unsigned>(value) >> 24 & 0x80;
    if (value != value) return _NaN;
    // Just past the largest value lies infinity, or else NaN.
    if (magnitude > _Largest) magnitude = _Largest + !saturate;
    return (unsigned char)(magnitude || _NaN != 0x80 ? sign | magnitude : 0);
  }

  static __ANYWARP_ANYWHERE float widen(unsigned char bits) {
    unsigned magnitude = bits & 0x7f;
    if (bits == _NaN || magnitude > _Largest + _HasInfinity) return reinterpret<float>(0x7fffffff);
    float value = magnitude > _Largest ? __builtin_inff() : finite::widen(magnitude);
    return bits & 0x80 ? -value : value;
  }
};
typedef fp8_format<3, 7, 0x7e, false, 0x7f> e4m3;
typedef fp8_format<2, 15, 0x7b, true, 0x7f> e5m2;
typedef fp8_format<3, 8, 0x7f, false, 0x80> e4m3_fnuz;
typedef fp8_format<2, 16, 0x7f, false, 0x80> e5m2_fnuz;

// A power of two with no sign, for scale factors.
struct e8m0 {
  static const int width = 8;

  static __ANYWARP_ANYWHERE unsigned char narrow(float value, bool saturate = true, rounding mode = rounding::ru) {
    if (value != value) return 0xff;
    unsigned magnitude = reinterpret<unsigned>(value) & 0x7fffffff;
    // The smallest power is a subnormal float, so it alone has mantissa bits set.
    unsigned exponent = magnitude <= 0x400000 ? 0 : (magnitude + (mode == rounding::ru ? 0x7fffff : 0)) >> 23;
    return (unsigned char)(exponent == 0xff && saturate ? 0xfe : exponent);
  }

  static __ANYWARP_ANYWHERE float widen(unsigned char bits) {
    return reinterpret<float>(bits == 0xff ? 0x7fffffff : bits == 0 ? 0x400000 : unsigned(bits) << 23);
  }
};

// Has neither infinity nor NaN, so it always saturates.
struct e2m1 {
  static const int width = 4;
  typedef magnitudes<1, 1> finite;

  static __ANYWARP_ANYWHERE unsigned char narrow(float value, rounding mode = rounding::rn) {
    if (value != value) return 7;
    unsigned magnitude = finite::round(value, mode);
    return (unsigned char)((reinterpret<unsigned>(value) >> 28 & 8) | (magnitude < 7 ? magnitude : 7));
  }

  static __ANYWARP_ANYWHERE float widen(unsigned char bits) {
    return bits & 8 ? -finite::widen(bits & 7) : finite::widen(bits & 7);
  }
};

template <class _Format> using pair_bits = typename std::conditional<_Format::width == 8, unsigned short, unsigned char>::type;
template <class _Format> using four_bits = typename std::conditional<_Format::width == 8, unsigned, unsigned short>::type;

__ANYWARP_ANYWHERE float round_to_odd(float value) { return value; }
__ANYWARP_ANYWHERE float round_to_odd(__half value) { return value.__widen(); }
__ANYWARP_ANYWHERE float round_to_odd(__nv_bfloat16 value) { return value.__widen(); }
__ANYWARP_ANYWHERE float round_to_odd(long value) { return round_to_odd((long long)value); }
__ANYWARP_ANYWHERE float round_to_odd(unsigned long value) { return round_to_odd((unsigned long long)value); }

// Packs the x and y of any pair type.
template <class _Format, class _Pair> __ANYWARP_ANYWHERE pair_bits<_Format> narrow_pair(const _Pair &pair) {
  return _Format::narrow(round_to_odd(pair.x)) | _Format::narrow(round_to_odd(pair.y)) << _Format::width;
}
template <class _Format> __ANYWARP_ANYWHERE float2 widen_pair(unsigned bits) {
  return make_float2(_Format::widen((unsigned char)bits), _Format::widen((unsigned char)(bits >> _Format::width)));
}

} // namespace __anywarp

#define __ANYWARP_FP8_TO_INTEGER(type)                                         \
  __ANYWARP_ANYWHERE explicit operator type() const {                          \
    return __anywarp::to_integer<type>(float(*this), __anywarp::rounding::rz); \
  }

// Defines prefix_format, prefixx2_format and prefixx4_format. Their constructors saturate.
// `conversion` is `explicit` or nothing, and `members` go into each class.
#define __ANYWARP_FP8_TYPES(prefix, format, conversion, members)                                                     \
  struct prefix##_##format {                                                                                         \
    unsigned char __x; members                                                                                       \
    prefix##_##format() = default;                                                                                   \
    template <class _T, class = decltype(__anywarp::round_to_odd(_T()))>                                             \
    __ANYWARP_ANYWHERE conversion prefix##_##format(_T value)                                                        \
        : __x(__anywarp::format::narrow(__anywarp::round_to_odd(value))) {}                                          \
    __ANYWARP_ANYWHERE conversion operator float() const { return __anywarp::format::widen(__x); }                   \
    __ANYWARP_ANYWHERE explicit operator double() const { return float(*this); }                                     \
    __ANYWARP_ANYWHERE explicit operator bool() const { return float(*this) != 0; }                                  \
    __ANYWARP_ANYWHERE explicit operator __half() const { return __float2half(float(*this)); }                       \
    __ANYWARP_ANYWHERE explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); }            \
    __ANYWARP_FP8_TO_INTEGER(char) __ANYWARP_FP8_TO_INTEGER(signed char) __ANYWARP_FP8_TO_INTEGER(unsigned char)     \
    __ANYWARP_FP8_TO_INTEGER(short) __ANYWARP_FP8_TO_INTEGER(unsigned short)                                         \
    __ANYWARP_FP8_TO_INTEGER(int) __ANYWARP_FP8_TO_INTEGER(unsigned)                                                 \
    __ANYWARP_FP8_TO_INTEGER(long) __ANYWARP_FP8_TO_INTEGER(unsigned long)                                           \
    __ANYWARP_FP8_TO_INTEGER(long long) __ANYWARP_FP8_TO_INTEGER(unsigned long long)                                 \
  };                                                                                                                 \
  struct prefix##x2_##format {                                                                                       \
    __anywarp::pair_bits<__anywarp::format> __x; members                                                             \
    prefix##x2_##format() = default;                                                                                 \
    template <class _Pair, class = decltype(_Pair::y)>                                                               \
    __ANYWARP_ANYWHERE explicit prefix##x2_##format(_Pair pair)                                                      \
        : __x(__anywarp::narrow_pair<__anywarp::format>(pair)) {}                                                    \
    __ANYWARP_ANYWHERE conversion operator float2() const { return __anywarp::widen_pair<__anywarp::format>(__x); }  \
    __ANYWARP_ANYWHERE explicit operator __half2() const { return __float22half2_rn(operator float2()); }            \
    __ANYWARP_ANYWHERE explicit operator __nv_bfloat162() const { return __float22bfloat162_rn(operator float2()); } \
  };                                                                                                                 \
  struct prefix##x4_##format {                                                                                       \
    __anywarp::four_bits<__anywarp::format> __x; members                                                             \
    prefix##x4_##format() = default;                                                                                 \
    template <class _Pair>                                                                                           \
    __ANYWARP_ANYWHERE explicit prefix##x4_##format(_Pair low, _Pair high)                                           \
        : __x(prefix##x2_##format(low).__x | unsigned(prefix##x2_##format(high).__x) << 4 * sizeof __x) {}           \
    template <class _Four, class = decltype(_Four::w)>                                                               \
    __ANYWARP_ANYWHERE explicit prefix##x4_##format(_Four four)                                                      \
        : prefix##x4_##format(make_double2(four.x, four.y), make_double2(four.z, four.w)) {}                         \
    __ANYWARP_ANYWHERE conversion operator float4() const {                                                          \
      float2 low = __anywarp::widen_pair<__anywarp::format>(__x);                                                    \
      float2 high = __anywarp::widen_pair<__anywarp::format>(__x >> 4 * sizeof __x);                                 \
      return make_float4(low.x, low.y, high.x, high.y);                                                              \
    }                                                                                                                \
  };

// Defines the conversion functions on raw storage. `choose(call)` makes that static call on
// the format that the variable `interpretation` names.
#define __ANYWARP_FP8_FUNCTIONS(prefix, saturate, choose)                                                       \
  typedef unsigned char prefix##_fp8_storage_t;                                                                 \
  typedef unsigned short prefix##_fp8x2_storage_t;                                                              \
  typedef unsigned prefix##_fp8x4_storage_t;                                                                    \
  __ANYWARP_FP8_NARROW(prefix, saturate, choose, float, float, float2, float2)                                  \
  __ANYWARP_FP8_NARROW(prefix, saturate, choose, double, double, double2, double2)                              \
  __ANYWARP_FP8_NARROW(prefix, saturate, choose, halfraw, __half, halfraw2, __half2)                            \
  __ANYWARP_FP8_NARROW(prefix, saturate, choose, bfloat16raw, __nv_bfloat16, bfloat16raw2, __nv_bfloat162)      \
  __ANYWARP_ANYWHERE __half_raw prefix##_cvt_fp8_to_halfraw(unsigned char bits,                                 \
                                                            prefix##_fp8_interpretation_t interpretation) {     \
    return __float2half(choose(widen(bits)));                                                                   \
  }                                                                                                             \
  __ANYWARP_ANYWHERE __half2_raw prefix##_cvt_fp8x2_to_halfraw2(unsigned short bits,                            \
                                                                prefix##_fp8_interpretation_t interpretation) { \
    return __half2(prefix##_cvt_fp8_to_halfraw((unsigned char)bits, interpretation),                            \
                   prefix##_cvt_fp8_to_halfraw((unsigned char)(bits >> 8), interpretation));                    \
  }
#define __ANYWARP_FP8_NARROW(prefix, saturate, choose, name, type, pair_name, pair_type)                        \
  __ANYWARP_ANYWHERE unsigned char prefix##_cvt_##name##_to_fp8(type value, prefix##_saturation_t saturation,   \
                                                                prefix##_fp8_interpretation_t interpretation) { \
    return choose(narrow(__anywarp::round_to_odd(value), saturation == saturate));                              \
  }                                                                                                             \
  __ANYWARP_ANYWHERE unsigned short prefix##_cvt_##pair_name##_to_fp8x2(                                        \
      pair_type pair, prefix##_saturation_t saturation, prefix##_fp8_interpretation_t interpretation) {         \
    return (unsigned short)(prefix##_cvt_##name##_to_fp8(pair.x, saturation, interpretation) |                  \
                            prefix##_cvt_##name##_to_fp8(pair.y, saturation, interpretation) << 8);             \
  }
