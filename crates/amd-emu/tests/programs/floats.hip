// Floating-point arithmetic and conversions, against the host's.
#include "compare.h"

#define E(name) __builtin_elementwise_##name

template <class T> FUNCTION T fused(T a, T b, T c) { return E(fma)(a, b, c); }
template <class T> FUNCTION T scaled(T a, int exponent) {
  if constexpr (sizeof a == 8) return __builtin_ldexp(a, exponent);
  return __builtin_ldexpf(a, exponent);
}
template <class T> FUNCTION T parted(T a) {
  int exponent;
  T fraction = sizeof a == 8 ? __builtin_frexp(a, &exponent) : __builtin_frexpf(a, &exponent);
  return __builtin_isfinite(a) ? fraction + T(exponent) : a;
}
template <class To, class T> FUNCTION To in_range(T a, double low,
      double high) { return a > low && a < high ? To(a) : 0; }

// Adding zero hides which of two zeros a minimum is.
#define CHECK_FLOAT(T)                                                                                                 \
  CHECK(add_##T, T, T(T(a + b) - E(abs)(c)))                                                                           \
  CHECK(multiply_##T, T, T(T(a * -b) * T(0.15915494309189532)))                                                        \
  CHECK(constants_##T, T, T(T(T(a * T(4)) + T(1.5)) * T(-0.5)))                                                        \
  CHECK(divide_##T, T, T(a / b))                                                                                       \
  CHECK(root_##T, T, E(sqrt)(a))                                                                                       \
  CHECK(extremes_##T, T, T(E(minnum)(a, E(minnum)(b, c)) + T(0)))                                                      \
  CHECK(clamp_##T, T, T(E(minnum)(E(maxnum)(T(a + b), T(0)), T(1)) + E(minnum)(E(maxnum)(c, T(-2)), T(4)) + T(0)))     \
  CHECK(strict_extremes_##T, T, E(maximum)(a, E(minimum)(b, c)))                                                       \
  CHECK(round_##T, T, T(T(E(floor)(a) + E(ceil)(b)) + T(E(trunc)(c) + E(roundeven)(b))))                               \
  CHECK(select_##T, T, a < b ? -c : E(copysign)(a, b))

#define CHECK_SCALAR(T)                                                                                                \
  CHECK_FLOAT(T)                                                                                                       \
  CHECK(order_##T, T, (a < b) | !(a <= c) << 1 | (b == c) << 2 | (a != c) << 3 |                                       \
        __builtin_islessgreater(a, b) << 4 | __builtin_isunordered(b, c) << 5)                                         \
  CHECK(class_##T, T, __builtin_isfpclass(a, 0x155) | __builtin_isfpclass(b, 0x2aa) << 1 |                             \
        __builtin_isnormal(c) << 2)                                                                                    \
  CHECK(to_integer_##T, T, in_range<i32>(a, -2e9, 2e9) + in_range<u32>(b, 0, 4e9) + in_range<i64>(c, -9e18, 9e18) +    \
        in_range<i16>(a, -3e4, 3e4))                                                                                   \
  CHECK(scale_##T, T, scaled(a, in_range<i32>(b, -3000, 3000)))                                                        \
  CHECK(part_##T, T, parted(a))                                                                                        \
  CHECK(from_i32_##T, i32, T(T(a) + T(u32(b)) * T(u8(c >> 8))))                                                        \
  CHECK(from_i16_##T, i16, T(T(a) + T(u16(b))))                                                                        \
  CHECK(from_f32_##T, f32, T(a))                                                                                       \
  CHECK(from_f64_##T, f64, T(a))                                                                                       \
  CHECK(from_f16_##T, f16, T(a))

using f16x2 = Vector<f16, 2>;
using f32x2 = Vector<f32, 2>;
CHECK_SCALAR(f16) CHECK_SCALAR(f32) CHECK_SCALAR(f64) CHECK_FLOAT(f16x2) CHECK_FLOAT(f32x2)

CHECK(fused_f32, f32, fused(a, b, c) + fused(a, 3.7f, -c) + fused(a, b, 1.3f))
CHECK(fused_f64, f64, fused(a, -b, c))
CHECK_AGAINST(fused_f16, f16, fused(a, b, c), f16(f64(a) * f64(b) + f64(c)))
CHECK(fused_f32x2, f32x2, fused<f32x2>(a.yx, -b, c.xx) + (f32x2){1, 0})
CHECK(swizzled_f16x2, f16x2, f16x2(a.yx * (f16x2){b.x, -b.y}) + f16x2(c.yy + (f16x2){0, 2}))
CHECK(mixed, f16x2, fused<f32>(a.x, b.y, -f32(c.x)))
CHECK(from_i64, i64, f32(a) + f64(u64(b)))

// These have no other spelling, so the reference is their definition.
CHECK_AGAINST(fraction, f32, __builtin_amdgcn_fractf(a),
      __builtin_isfinite(a) ? E(minnum)(a - E(floor)(a), 0x1.fffffep-1f) + 0 : a - a)
CHECK_AGAINST(truncated, u32, f32(__builtin_amdgcn_cvt_pkrtz(0, a % 4096 + 4096).y), f32((a % 4096 + 4096) & ~3))
CHECK_AGAINST(sine, u8, E(roundeven)(1000 * __builtin_amdgcn_sinf(a / 50.f) + 0.25f) + 0,
      E(roundeven)(1000 * f32(__builtin_sin(a / 50.f * 6.283185307179586)) + 0.25f) + 0)
CHECK_AGAINST(two_over_pi, u8, __builtin_amdgcn_trig_preop(a, 0) + __builtin_amdgcn_trig_preop(a, 1),
      0.6366197723675814)
