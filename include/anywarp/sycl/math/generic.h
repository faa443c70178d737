// Lifts a function of scalars to a built-in function of scalars, vecs, swizzles and marrays.
#pragma once

namespace sycl::detail {

// The type in which two operands meet, or void. A shape wins over a scalar, and a real over an integer.
template <class A, class B> constexpr auto *meet() {
  if constexpr (is_shaped<A> || is_shaped<B>)
    return (owner_of<std::conditional_t<(shape<A>::size >= shape<B>::size), A, B>> *)nullptr;
  else if constexpr (!is_number<A> || !is_number<B>) return (void *)nullptr;
  else if constexpr (std::is_same_v<A, B>) return (A *)nullptr;
  else return (decltype(A() + B()) *)nullptr;
}

// An enumeration or a proxy, such as an accessor of no dimensions, counts as the number that it converts to.
template <class T, class = void> struct operand {
  using type = T;
};
template <class T>
struct operand<T, std::enable_if_t<!is_shaped<T> && !is_number<T>, std::void_t<decltype(+std::declval<T>())>>> {
  using type = decltype(+std::declval<T>());
};

template <class A, class... Rest> struct common {
  using type = std::remove_pointer_t<decltype(meet<typename operand<A>::type, typename operand<A>::type>())>;
};
template <class A, class B, class... Rest>
struct common<A, B, Rest...>
    : common<std::remove_pointer_t<decltype(meet<typename operand<A>::type, typename operand<B>::type>())>, Rest...> {};

template <class T> using if_number = std::enable_if_t<is_number<element_of<T>>, T>;
template <class T> using if_integer = std::enable_if_t<std::is_integral_v<element_of<T>>, T>;
// Plain integers are taken as double, as in <cmath>.
template <class T> using if_real = std::enable_if_t<is_real<element_of<T>> || std::is_integral_v<T>,
                                                    std::conditional_t<std::is_integral_v<T>, double, T>>;

template <class... Operands> using number = if_number<typename common<Operands...>::type>;
template <class... Operands> using integer = if_integer<typename common<Operands...>::type>;
template <class... Operands> using real = if_real<typename common<Operands...>::type>;

// The scalar type that the elements of T are computed in.
template <class T> using scalar = widened<element_of<T>>;

template <class T, class... Extra> using given_no = std::enable_if_t<sizeof...(Extra) == 0, T>;

} // namespace sycl::detail

// `kind` is number, integer or real. `Result` may name R, the operands' common type, and the expression may name S, the
// type of its variables x, y and z.
// The empty pack makes the function lose to another template, such as std::pow, that is in scope beside it.
#define __ANYWARP_SYCL_1(kind, Result, name, ...)                         \
  template <class X, class... None, class R = sycl::detail::kind<X>>      \
  sycl::detail::given_no<Result, None...> name(X a, None...) {            \
    using S = sycl::detail::scalar<R>;                                    \
    return sycl::detail::map<Result>([](S x) { return __VA_ARGS__; }, a); \
  }
#define __ANYWARP_SYCL_2(kind, Result, name, ...)                                 \
  template <class X, class Y, class... None, class R = sycl::detail::kind<X, Y>>  \
  sycl::detail::given_no<Result, None...> name(X a, Y b, None...) {               \
    using S = sycl::detail::scalar<R>;                                            \
    return sycl::detail::map<Result>([](S x, S y) { return __VA_ARGS__; }, a, b); \
  }
#define __ANYWARP_SYCL_3(kind, Result, name, ...)                                            \
  template <class X, class Y, class Z, class... None, class R = sycl::detail::kind<X, Y, Z>> \
  sycl::detail::given_no<Result, None...> name(X a, Y b, Z c, None...) {                     \
    using S = sycl::detail::scalar<R>;                                                       \
    return sycl::detail::map<Result>([](S x, S y, S z) { return __VA_ARGS__; }, a, b, c);    \
  }
