// The operators that vec, its swizzles and marray share. Each works element by element, and spreads a scalar.
#pragma once

namespace sycl {

template <class T, int N> class vec;
template <class T, std::size_t N> class marray;

namespace detail {

namespace bases {
template <class Vector, int... Indices> class swizzled;
// By this, argument-dependent look-up finds the operators below.
struct elementwise {};
} // namespace bases

// `owner` is the type that holds such a value, and `with<U>` the same shape with other elements.
template <class T> struct shape {
  static constexpr std::size_t size = 0;
  using element = T;
  using owner = T;
  template <class U> using with = U;
  using truth = bool;
};
template <class T, int N> struct shape<vec<T, N>> {
  static constexpr std::size_t size = N;
  using element = T;
  using owner = vec<T, N>;
  template <class U> using with = vec<U, N>;
  using truth = vec<signed_of_size<sizeof(T)>, N>;
};
template <class T, std::size_t N> struct shape<marray<T, N>> {
  static constexpr std::size_t size = N;
  using element = T;
  using owner = marray<T, N>;
  template <class U> using with = marray<U, N>;
  using truth = marray<bool, N>;
};
template <class Vector, int... Indices>
struct shape<swizzled<Vector, Indices...>> : shape<vec<typename Vector::value_type, sizeof...(Indices)>> {};

template <class T> inline constexpr bool is_shaped = shape<T>::size > 0;
template <class T> using element_of = typename shape<T>::element;
template <class T> using owner_of = typename shape<T>::owner;
template <class T> using truth_of = typename shape<T>::truth;
template <class T, class U> using with_element = typename shape<T>::template with<U>;

template <class T> constexpr decltype(auto) element_at(const T &operand, std::size_t index) {
  if constexpr (is_shaped<T>) return operand[shape<T>::size == 1 ? 0 : index];
  else return operand;
}

// The Result whose elements are those that `function` gives for the operands' elements.
template <class Result, class Function, class... Operands>
constexpr Result map(Function function, const Operands &...operands) {
  if constexpr (is_shaped<Result>) {
    Result result{};
#pragma unroll
    for (std::size_t i = 0; i < shape<Result>::size; ++i)
      result[i] = element_of<Result>(function(element_at(operands, i)...));
    return result;
  } else {
    return Result(function(operands...));
  }
}

// True is -1 in a vec.
template <class Truth> constexpr element_of<Truth> truth(bool holds) { return holds ? element_of<Truth>(-1) : 0; }

// Puts the elements of all `parts` in a row.
template <class T, class... Parts> constexpr void concatenate(T *to, const Parts &...parts) {
  auto append = [&](const auto &part) {
    using Part = std::decay_t<decltype(part)>;
#pragma unroll
    for (std::size_t i = 0; i < (is_shaped<Part> ? shape<Part>::size : 1); ++i) *to++ = T(element_at(part, i));
  };
  (append(parts), ...);
}
template <class T, std::size_t N, class... Parts>
inline constexpr bool concatenates_to = (std::is_convertible_v<element_of<Parts>, T> && ...) &&
                                        ((is_shaped<Parts> ? shape<Parts>::size : 1) + ... + 0) == N;

template <class Shaped, class Other>
inline constexpr bool leads = is_shaped<Shaped> && (std::is_same_v<owner_of<Shaped>, owner_of<Other>> ||
                                                    std::is_convertible_v<Other, element_of<Shaped>>);
template <class A, class B>
using common_shape = std::enable_if_t<leads<A, B> || leads<B, A>, owner_of<std::conditional_t<leads<A, B>, A, B>>>;

template <class Shaped> inline constexpr bool has_bits = !is_real<element_of<Shaped>>;
template <class Shaped> inline constexpr bool has_numbers = is_number<element_of<Shaped>>;

namespace bases {

#define __ANYWARP_ARITHMETIC(op, allowed)                                                                 \
  template <class A, class B, class R = common_shape<A, B>, only_if<allowed<R>> = 0>                      \
  constexpr R operator op(const A &a, const B &b) {                                                       \
    return detail::map<R>([](element_of<R> x, element_of<R> y) { return x op y; }, a, b);                 \
  }                                                                                                       \
  template <class A, class B, class Left = std::decay_t<A>, only_if<leads<Left, B> && allowed<Left>> = 0> \
  constexpr auto operator op##=(A &&a, const B &b) -> decltype(a = owner_of<Left>()) {                    \
    return a = a op b;                                                                                    \
  }
__ANYWARP_ARITHMETIC(+, has_numbers) __ANYWARP_ARITHMETIC(-, has_numbers)
__ANYWARP_ARITHMETIC(*, has_numbers) __ANYWARP_ARITHMETIC(/, has_numbers)
__ANYWARP_ARITHMETIC(%, has_bits) __ANYWARP_ARITHMETIC(<<, has_bits) __ANYWARP_ARITHMETIC(>>, has_bits)
__ANYWARP_ARITHMETIC(&, has_bits) __ANYWARP_ARITHMETIC(|, has_bits) __ANYWARP_ARITHMETIC(^, has_bits)
#undef __ANYWARP_ARITHMETIC

#define __ANYWARP_TEST(op)                                                                                          \
  template <class A, class B, class R = common_shape<A, B>>                                                         \
  constexpr truth_of<R> operator op(const A &a, const B &b) {                                                       \
    return detail::map<truth_of<R>>([](element_of<R> x, element_of<R> y) { return truth<truth_of<R>>(x op y); }, a, \
                                    b);                                                                             \
  }
__ANYWARP_TEST(==) __ANYWARP_TEST(!=) __ANYWARP_TEST(<) __ANYWARP_TEST(>) __ANYWARP_TEST(<=) __ANYWARP_TEST(>=)
__ANYWARP_TEST(&&) __ANYWARP_TEST(||)
#undef __ANYWARP_TEST

template <class A, only_if<is_shaped<A>> = 0> constexpr owner_of<A> operator+(const A &a) { return a; }
template <class A, only_if<is_shaped<A>> = 0> constexpr owner_of<A> operator-(const A &a) {
  return detail::map<owner_of<A>>([](auto x) { return -x; }, a);
}
template <class A, only_if<is_shaped<A> && has_bits<A>> = 0> constexpr owner_of<A> operator~(const A &a) {
  return detail::map<owner_of<A>>([](auto x) { return ~x; }, a);
}
template <class A, only_if<is_shaped<A>> = 0> constexpr truth_of<A> operator!(const A &a) {
  return a == element_of<A>();
}

#define __ANYWARP_STEP(op, assignment)                                                                      \
  template <class A, only_if<is_shaped<std::decay_t<A>>> = 0> constexpr decltype(auto) operator op(A &&a) { \
    return a assignment 1;                                                                                  \
  }                                                                                                         \
  template <class A, only_if<is_shaped<std::decay_t<A>>> = 0> constexpr auto operator op(A &&a, int) {      \
    owner_of<std::decay_t<A>> before = a;                                                                   \
    return op a, before;                                                                                    \
  }
__ANYWARP_STEP(++, +=)
__ANYWARP_STEP(--, -=)
#undef __ANYWARP_STEP

} // namespace bases

// The conversion of a value with one element to that element. Others convert to a type that nothing takes.
template <class T, std::size_t N> struct unconvertible {
  T unused;
};
template <class T, std::size_t N> using sole_element = std::conditional_t<N == 1, T, unconvertible<T, N>>;

} // namespace detail
} // namespace sycl
