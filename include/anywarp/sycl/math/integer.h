// The integer functions. abs, min, max and clamp are with the reals.
#pragma once

namespace sycl {
namespace detail::math {

template <class T> inline constexpr int width = 8 * sizeof(T);

template <class T>
using twice_as_wide = std::conditional_t<std::is_signed_v<T>, std::conditional_t<sizeof(T) < 8, std::int64_t, __int128>,
                                         std::conditional_t<sizeof(T) < 8, std::uint64_t, unsigned __int128>>;

template <class T> T mul_hi(T x, T y) {
#ifdef __SYCL_DEVICE_ONLY__
  if constexpr (sizeof(T) == 8) return std::is_signed_v<T> ? __nvvm_mulhi_ll(x, y) : __nvvm_mulhi_ull(x, y);
  else
#endif
    return T(twice_as_wide<T>(x) * y >> width<T>);
}

template <class T> T saturate(twice_as_wide<T> value) {
  return T(clamp<twice_as_wide<T>>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

template <class T> T add_sat(T x, T y) {
  T sum = T(bits_of<T>(x) + bits_of<T>(y));
  return (sum < x) == (y < 0) ? sum : y < 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}
template <class T> T sub_sat(T x, T y) {
  T difference = T(bits_of<T>(x) - bits_of<T>(y));
  return (difference > x) == (y < 0) ? difference
         : y < 0                     ? std::numeric_limits<T>::max()
                                     : std::numeric_limits<T>::min();
}

template <class T> T rotate(bits_of<T> x, unsigned by) { return T(x << by % width<T> | x >> -by % width<T>); }

} // namespace detail::math

#define __ANYWARP_1(name, ...) __ANYWARP_SYCL_1(integer, R, name, __VA_ARGS__)
#define __ANYWARP_2(name, ...) __ANYWARP_SYCL_2(integer, R, name, __VA_ARGS__)
#define __ANYWARP_3(name, ...) __ANYWARP_SYCL_3(integer, R, name, __VA_ARGS__)
__ANYWARP_1(clz, __builtin_clzg(detail::bits_of<S>(x), detail::math::width<S>))
__ANYWARP_1(ctz, __builtin_ctzg(detail::bits_of<S>(x), detail::math::width<S>))
__ANYWARP_1(popcount, __builtin_popcountg(detail::bits_of<S>(x)))
__ANYWARP_2(abs_diff, x < y ? detail::bits_of<S>(y) - x : detail::bits_of<S>(x) - y)
__ANYWARP_2(add_sat, detail::math::add_sat(x, y))
__ANYWARP_2(sub_sat, detail::math::sub_sat(x, y))
__ANYWARP_2(hadd, (x & y) + ((x ^ y) >> 1))
__ANYWARP_2(rhadd, (x | y) - ((x ^ y) >> 1))
__ANYWARP_2(rotate, detail::math::rotate<S>(x, y))
__ANYWARP_2(mul_hi, detail::math::mul_hi(x, y))
__ANYWARP_3(mad_hi, detail::bits_of<S>(detail::math::mul_hi(x, y)) + z)
__ANYWARP_3(mad_sat, detail::math::saturate<S>(detail::math::twice_as_wide<S>(x) * y + z))
// The operands must fit in 24 bits, and a whole product is the quicker on every device.
__ANYWARP_2(mul24, detail::bits_of<S>(x) * y)
__ANYWARP_3(mad24, detail::bits_of<S>(x) * y + z)
#undef __ANYWARP_3
#undef __ANYWARP_2
#undef __ANYWARP_1

template <class X, class Y, class High = detail::integer<X>, class = detail::integer<Y>> auto upsample(X high, Y low) {
  using S = detail::element_of<High>;
  using Wide = detail::signed_of_size<2 * sizeof(S)>;
  using Result = detail::with_element<High, std::conditional_t<std::is_signed_v<S>, Wide, std::make_unsigned_t<Wide>>>;
  return detail::map<Result>(
      [](S x, detail::bits_of<S> y) { return detail::bits_of<Wide>(x) << detail::math::width<S> | y; }, high, low);
}

} // namespace sycl
