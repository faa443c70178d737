// The relational functions.
#pragma once

namespace sycl {

#define __ANYWARP_TEST(operands, name, ...) \
  __ANYWARP_SYCL_##operands(real, detail::truth_of<R>, name, detail::truth<detail::truth_of<R>>(__VA_ARGS__))
__ANYWARP_TEST(2, isequal, x == y)
__ANYWARP_TEST(2, isnotequal, x != y)
__ANYWARP_TEST(2, isgreater, x > y)
__ANYWARP_TEST(2, isgreaterequal, x >= y)
__ANYWARP_TEST(2, isless, x < y)
__ANYWARP_TEST(2, islessequal, x <= y)
__ANYWARP_TEST(2, islessgreater, x < y || x > y)
__ANYWARP_TEST(2, isordered, !__builtin_isunordered(x, y))
__ANYWARP_TEST(2, isunordered, __builtin_isunordered(x, y))
__ANYWARP_TEST(1, isfinite, __builtin_isfinite(x))
__ANYWARP_TEST(1, isinf, __builtin_isinf(x))
__ANYWARP_TEST(1, isnan, __builtin_isnan(x))
__ANYWARP_TEST(1, isnormal, __builtin_isfinite(x) && std::fabs(x) >= std::numeric_limits<detail::element_of<R>>::min())
__ANYWARP_TEST(1, signbit, __builtin_signbit(x))
#undef __ANYWARP_TEST

namespace detail {

template <class T> inline constexpr bool is_vec = false;
template <class T, int N> inline constexpr bool is_vec<vec<T, N>> = true;

template <class T> constexpr bool top_bit(T x) {
  return std::is_same_v<T, bool> ? bool(x) : signed_of_size<sizeof(T)>(x) < 0;
}

template <class X> constexpr std::size_t count_top_bits(const X &x) {
  std::size_t count = top_bit(element_at(x, 0));
#pragma unroll
  for (std::size_t i = 1; i < shape<X>::size; ++i) count += top_bit(element_at(x, i));
  return count;
}

template <class X> using verdict = std::conditional_t<is_vec<integer<X>>, int, bool>;

} // namespace detail

template <class X> detail::verdict<X> any(X x) { return detail::count_top_bits(x) > 0; }
template <class X> detail::verdict<X> all(X x) {
  return detail::count_top_bits(x) == (detail::is_shaped<X> ? detail::shape<X>::size : 1);
}

template <class X, class Y, class Z, class R = detail::number<X, Y, Z>> R bitselect(X a, Y b, Z mask) {
  using S = detail::element_of<R>;
  using Bits = detail::bits_of<S>;
  auto blend = [](S x, S y, S z) {
    return bit_cast<S>(Bits((bit_cast<Bits>(x) & ~bit_cast<Bits>(z)) | (bit_cast<Bits>(y) & bit_cast<Bits>(z))));
  };
  return detail::map<R>(blend, a, b, mask);
}

// A vec of conditions chooses by its top bits.
template <class X, class Y, class Z, class R = detail::number<X, Y>> R select(X if_false, Y if_true, Z conditions) {
  using S = detail::element_of<R>;
  auto choose = [](S x, S y, auto z) {
    return (detail::is_vec<detail::owner_of<Z>> ? detail::top_bit(z) : bool(z)) ? y : x;
  };
  return detail::map<R>(choose, if_false, if_true, conditions);
}

} // namespace sycl
