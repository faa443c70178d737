// The math and common functions, and their native and half-precision forms.
#pragma once

namespace sycl {
namespace detail::math {

// The functions that <cmath> lacks. Kernels get those of CUDA's library.
#ifdef __SYCL_DEVICE_ONLY__
#define __ANYWARP_EXTRA(name, on_host)          \
  float name(float) __asm__("__nv_" #name "f"); \
  double name(double) __asm__("__nv_" #name);
#define __ANYWARP_FAST(name, on_host) float fast_##name(float) __asm__("__nv_fast_" #name "f");
float fast_pow(float, float) __asm__("__nv_fast_powf");
float fast_divide(float, float) __asm__("__nv_fast_fdividef");
float pown(float, int) __asm__("__nv_powif");
double pown(double, int) __asm__("__nv_powi");
#else
#define __ANYWARP_EXTRA(name, on_host) \
  template <class T> T name(T x) { return on_host; }
#define __ANYWARP_FAST(name, on_host) \
  inline float fast_##name(float x) { return on_host(x); }
inline float fast_pow(float x, float y) { return std::pow(x, y); }
inline float fast_divide(float x, float y) { return x / y; }
template <class T> T pown(T x, int n) { return std::pow(double(x), double(n)); }
#endif
__ANYWARP_EXTRA(rsqrt, 1 / std::sqrt(x))
__ANYWARP_EXTRA(exp10, std::pow(T(10), x))
__ANYWARP_EXTRA(sinpi, __anywarp::host_math::sinpi(x))
__ANYWARP_EXTRA(cospi, __anywarp::host_math::cospi(x))
__ANYWARP_FAST(sin, std::sin) __ANYWARP_FAST(cos, std::cos) __ANYWARP_FAST(tan, std::tan)
__ANYWARP_FAST(exp, std::exp) __ANYWARP_FAST(exp2, std::exp2) __ANYWARP_FAST(exp10, exp10)
__ANYWARP_FAST(log, std::log) __ANYWARP_FAST(log2, std::log2) __ANYWARP_FAST(log10, std::log10)
__ANYWARP_FAST(tanh, std::tanh)
#undef __ANYWARP_FAST
#undef __ANYWARP_EXTRA

template <class T> inline constexpr T pi = T(3.14159265358979323846);
template <class T> inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

// Unlike pow, it has no answer for a negative base, or for 0^0, inf^0 and 1^inf.
template <class T> T powr(T x, T y) {
  bool is_undefined = !(x >= 0) || y != y || (y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y));
  return is_undefined ? not_a_number<T> : std::pow(std::fabs(x), y);
}

// 1 / n is rounded, which one step of Newton's method makes up for.
template <class T> T rootn(T x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0)) return not_a_number<T>;
  T root = std::pow(std::fabs(x), T(1) / T(n)), excess = std::pow(root, T(n)) / std::fabs(x) - 1;
  if (std::fabs(excess) < T(0.5)) root -= root * excess / T(n);
  return n % 2 ? std::copysign(root, x) : root;
}

template <class Real> Real next_after(Real x, Real y) {
  return x != x || y != y ? x + y : x == y ? y : neighbour(x, y > x);
}

template <class T> T clamp(T x, T low, T high) {
  if constexpr (is_real<T>) return std::fmin(std::fmax(x, low), high);
  else return x < low ? low : high < x ? high : x;
}

template <class T> T smoothstep(T edge0, T edge1, T x) {
  T t = clamp<T>((x - edge0) / (edge1 - edge0), 0, 1);
  return t * t * (3 - 2 * t);
}

} // namespace detail::math

#define __ANYWARP_1(name, ...) __ANYWARP_SYCL_1(real, R, name, __VA_ARGS__)
#define __ANYWARP_2(name, ...) __ANYWARP_SYCL_2(real, R, name, __VA_ARGS__)
#define __ANYWARP_3(name, ...) __ANYWARP_SYCL_3(real, R, name, __VA_ARGS__)
#define __ANYWARP_C1(name) __ANYWARP_1(name, std::name(x))
#define __ANYWARP_C2(name) __ANYWARP_2(name, std::name(x, y))
__ANYWARP_C1(acos) __ANYWARP_C1(acosh) __ANYWARP_C1(asin) __ANYWARP_C1(asinh) __ANYWARP_C1(atan) __ANYWARP_C1(atanh)
__ANYWARP_C1(cbrt) __ANYWARP_C1(ceil) __ANYWARP_C1(cos) __ANYWARP_C1(cosh) __ANYWARP_C1(erf) __ANYWARP_C1(erfc)
__ANYWARP_C1(exp) __ANYWARP_C1(exp2) __ANYWARP_C1(expm1) __ANYWARP_C1(fabs) __ANYWARP_C1(floor) __ANYWARP_C1(lgamma)
__ANYWARP_C1(log) __ANYWARP_C1(log2) __ANYWARP_C1(log10) __ANYWARP_C1(log1p) __ANYWARP_C1(logb) __ANYWARP_C1(rint)
__ANYWARP_C1(round) __ANYWARP_C1(sin) __ANYWARP_C1(sinh) __ANYWARP_C1(sqrt) __ANYWARP_C1(tan) __ANYWARP_C1(tanh)
__ANYWARP_C1(tgamma) __ANYWARP_C1(trunc)
__ANYWARP_C2(atan2) __ANYWARP_C2(copysign) __ANYWARP_C2(fdim) __ANYWARP_C2(fmax) __ANYWARP_C2(fmin) __ANYWARP_C2(fmod)
__ANYWARP_C2(hypot) __ANYWARP_C2(pow) __ANYWARP_C2(remainder)
__ANYWARP_1(acospi, std::acos(x) / detail::math::pi<S>)
__ANYWARP_1(asinpi, std::asin(x) / detail::math::pi<S>)
__ANYWARP_1(atanpi, std::atan(x) / detail::math::pi<S>)
__ANYWARP_2(atan2pi, std::atan2(x, y) / detail::math::pi<S>)
__ANYWARP_1(cospi, detail::math::cospi(x))
__ANYWARP_1(sinpi, detail::math::sinpi(x))
__ANYWARP_1(tanpi, detail::math::sinpi(x) / detail::math::cospi(x))
__ANYWARP_1(exp10, detail::math::exp10(x))
__ANYWARP_1(rsqrt, detail::math::rsqrt(x))
__ANYWARP_2(powr, detail::math::powr(x, y))
__ANYWARP_2(nextafter, detail::math::next_after<detail::element_of<R>>(x, y))
__ANYWARP_2(maxmag, std::fabs(x) > std::fabs(y) ? x : std::fabs(y) > std::fabs(x) ? y : std::fmax(x, y))
__ANYWARP_2(minmag, std::fabs(x) < std::fabs(y) ? x : std::fabs(y) < std::fabs(x) ? y : std::fmin(x, y))
__ANYWARP_3(fma, std::fma(x, y, z))
__ANYWARP_3(mad, x * y + z)
__ANYWARP_1(degrees, x * S(180 / detail::math::pi<double>))
__ANYWARP_1(radians, x * S(detail::math::pi<double> / 180))
__ANYWARP_1(sign, x > 0 ? S(1) : x < 0 ? S(-1) : x == x ? x : S(0))
__ANYWARP_2(step, y < x ? S(0) : S(1))
__ANYWARP_3(mix, x + (y - x) * z)
__ANYWARP_3(smoothstep, detail::math::smoothstep(x, y, z))
#define __ANYWARP_INTS detail::with_element<R, int>
__ANYWARP_SYCL_1(real, __ANYWARP_INTS, ilogb, std::ilogb(x))
#undef __ANYWARP_INTS

// These serve integers too.
__ANYWARP_SYCL_1(number, R, abs, detail::is_real<S> ? S(std::fabs(x)) : x < 0 ? S(0 - x) : x)
__ANYWARP_SYCL_2(number, R, min, y < x ? y : x)
__ANYWARP_SYCL_2(number, R, max, x < y ? y : x)
__ANYWARP_SYCL_3(number, R, clamp, detail::math::clamp(x, y, z))

#define __ANYWARP_WITH_INT(name, function)                                                         \
  template <class X, class Y, class... None, class R = detail::real<X>, class = detail::number<Y>> \
  detail::given_no<R, None...> name(X a, Y b, None...) {                                           \
    return detail::map<R>([](detail::scalar<R> x, int n) { return function(x, n); }, a, b);        \
  }
__ANYWARP_WITH_INT(ldexp, std::ldexp)
__ANYWARP_WITH_INT(pown, detail::math::pown)
__ANYWARP_WITH_INT(rootn, detail::math::rootn)
#undef __ANYWARP_WITH_INT

template <class X, class Code = detail::integer<X>> auto nan(X codes) {
  constexpr std::size_t bytes = sizeof(detail::element_of<Code>);
  using Real = std::conditional_t<bytes == 2, half, std::conditional_t<bytes == 4, float, double>>;
  return detail::map<detail::with_element<Code, Real>>([](auto) { return detail::math::not_a_number<Real>; }, codes);
}

// The functions with a second result, which goes to a pointer or a multi_ptr.
template <class X, class Pointer, class R = detail::real<X>> R sincos(X x, Pointer cosine) {
  return *cosine = sycl::cos(x), sycl::sin(x);
}
template <class X, class Pointer, class R = detail::real<X>> R modf(X x, Pointer whole) {
  using S = detail::scalar<R>;
  R fraction = detail::map<R>([](S x) { return std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x); }, x);
  return *whole = sycl::trunc(x), fraction;
}
template <class X, class Pointer, class R = detail::real<X>> R fract(X x, Pointer whole) {
  using S = detail::scalar<R>;
  S limit = detail::neighbour(detail::element_of<R>(1), false);
  auto fraction = [=](S x) {
    return x == 0 || x != x ? x : std::isinf(x) ? std::copysign(S(0), x) : std::fmin(x - std::floor(x), limit);
  };
  R result = detail::map<R>(fraction, x);
  return *whole = sycl::floor(x), result;
}

namespace detail {
// For a `function` that also gives an int, through its last parameter.
template <class R, class Pointer, class Function, class... Operands>
R map_with_ints(Pointer ints, Function function, const Operands &...operands) {
  int all[is_shaped<R> ? shape<R>::size : 1], *next = all;
  R result = detail::map<R>([&](auto... x) { return function(scalar<R>(x)..., next++); }, operands...);
  next = all;
  return *ints = detail::map<with_element<R, int>>([&] { return *next++; }), result;
}
} // namespace detail

template <class X, class Pointer, class R = detail::real<X>> R frexp(X x, Pointer exponent) {
  return detail::map_with_ints<R>(exponent, [](auto x, int *to) { return std::frexp(x, to); }, x);
}
template <class X, class Y, class Pointer, class R = detail::real<X, Y>> R remquo(X x, Y y, Pointer quotient) {
  return detail::map_with_ints<R>(quotient, [](auto x, auto y, int *to) { return std::remquo(x, y, to); }, x, y);
}
template <class X, class Pointer, class R = detail::real<X>> R lgamma_r(X x, Pointer sign) {
  auto with_sign = [](auto x, int *to) {
    return *to = (x < 0 && detail::math::sinpi(x) < 0) || (x == 0 && std::signbit(x)) ? -1 : 1, std::lgamma(x);
  };
  return detail::map_with_ints<R>(sign, with_sign, x);
}

// The standard has these for float alone. A double keeps its precision.
namespace native {
#define __ANYWARP_FAST(name) __ANYWARP_1(name, sizeof(S) == 4 ? S(detail::math::fast_##name(x)) : sycl::name(x))
__ANYWARP_FAST(sin) __ANYWARP_FAST(cos) __ANYWARP_FAST(tan) __ANYWARP_FAST(tanh) __ANYWARP_FAST(exp)
__ANYWARP_FAST(exp2) __ANYWARP_FAST(exp10) __ANYWARP_FAST(log) __ANYWARP_FAST(log2) __ANYWARP_FAST(log10)
#undef __ANYWARP_FAST
__ANYWARP_2(divide, sizeof(S) == 4 ? S(detail::math::fast_divide(x, y)) : x / y)
__ANYWARP_2(powr, sizeof(S) == 4 ? S(detail::math::fast_pow(x, y)) : sycl::powr(x, y))
__ANYWARP_1(recip, native::divide(S(1), x))
using sycl::rsqrt;
using sycl::sqrt;
} // namespace native

// These promise an error bound over a wide range, which the native forms do not.
namespace half_precision {
using native::divide, native::recip;
using sycl::cos, sycl::exp, sycl::exp2, sycl::exp10, sycl::log, sycl::log2, sycl::log10;
using sycl::powr, sycl::rsqrt, sycl::sin, sycl::sqrt, sycl::tan;
} // namespace half_precision

#undef __ANYWARP_C2
#undef __ANYWARP_C1
#undef __ANYWARP_3
#undef __ANYWARP_2
#undef __ANYWARP_1

} // namespace sycl
