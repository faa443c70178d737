// The function objects and their identities.
#pragma once

namespace sycl {

template <class T = void> using plus = std::plus<T>;
template <class T = void> using multiplies = std::multiplies<T>;
template <class T = void> using bit_and = std::bit_and<T>;
template <class T = void> using bit_or = std::bit_or<T>;
template <class T = void> using bit_xor = std::bit_xor<T>;

namespace detail {
template <class T> constexpr T least(const T &x, const T &y) {
  if constexpr (is_shaped<T>) return sycl::min(x, y);
  else return y < x ? y : x;
}
template <class T> constexpr T greatest(const T &x, const T &y) {
  if constexpr (is_shaped<T>) return sycl::max(x, y);
  else return x < y ? y : x;
}
} // namespace detail

#define __ANYWARP_FUNCTION_OBJECT(name, typed, transparent)                                                     \
  template <class T = void> struct name {                                                                       \
    constexpr T operator()(const T &x, const T &y) const { return T(typed); }                                   \
  };                                                                                                            \
  template <> struct name<void> {                                                                               \
    using is_transparent = void;                                                                                \
    template <class T, class U> constexpr auto operator()(const T &x, const U &y) const { return transparent; } \
  };
__ANYWARP_FUNCTION_OBJECT(logical_and, x && y, x && y)
__ANYWARP_FUNCTION_OBJECT(logical_or, x || y, x || y)
__ANYWARP_FUNCTION_OBJECT(minimum, detail::least(x, y), (detail::least<std::common_type_t<T, U>>(x, y)))
__ANYWARP_FUNCTION_OBJECT(maximum, detail::greatest(x, y), (detail::greatest<std::common_type_t<T, U>>(x, y)))
#undef __ANYWARP_FUNCTION_OBJECT

namespace detail {

template <class Operation, template <class> class Family> inline constexpr bool is_one_of = false;
template <class T, template <class> class Family> inline constexpr bool is_one_of<Family<T>, Family> = true;

template <class T> inline constexpr bool is_complex = false;
template <class T> inline constexpr bool is_complex<std::complex<T>> = true;

// The identity of one element, or nothing.
template <class Function, class Value> constexpr auto identity() {
  using Operation = std::decay_t<Function>;
  using T = element_of<std::decay_t<Value>>;
  using limits = std::numeric_limits<T>;
  constexpr bool is_arithmetic = is_number<T> || is_complex<T>;
  constexpr bool is_bits = std::is_integral_v<T> || std::is_same_v<T, std::byte>;
  constexpr bool is_and = is_one_of<Operation, logical_and> || is_one_of<Operation, std::logical_and>;
  constexpr bool is_or = is_one_of<Operation, logical_or> || is_one_of<Operation, std::logical_or>;
  if constexpr (is_arithmetic && (is_one_of<Operation, std::plus> || is_or)) return T(0);
  else if constexpr (is_arithmetic && (is_one_of<Operation, std::multiplies> || is_and)) return T(1);
  else if constexpr (is_bits && (is_one_of<Operation, std::bit_or> || is_one_of<Operation, std::bit_xor>)) return T(0);
  else if constexpr (is_bits && is_one_of<Operation, std::bit_and>) return T(~0ull);
  else if constexpr (is_number<T> && is_one_of<Operation, minimum>)
    return is_real<T> ? limits::infinity() : limits::max();
  else if constexpr (is_number<T> && is_one_of<Operation, maximum>)
    return is_real<T> ? T(-limits::infinity()) : limits::lowest();
}

} // namespace detail

template <class Operation, class T>
struct has_known_identity : std::bool_constant<!std::is_void_v<decltype(detail::identity<Operation, T>())>> {};
template <class Operation, class T>
inline constexpr bool has_known_identity_v = has_known_identity<Operation, T>::value;

template <class Operation, class T> struct known_identity {
  static constexpr T value = T(detail::identity<Operation, T>());
};
template <class Operation, class T> inline constexpr T known_identity_v = known_identity<Operation, T>::value;

namespace detail {

// A value that may be missing. It lends an identity to an operation that has none.
template <class T> struct maybe {
  alignas(T) unsigned char bytes[sizeof(T)] = {};
  bool is_present = false;

  maybe() = default;
  maybe(const T &value) : is_present(true) { ::new (bytes) T(value); }
  const T &operator*() const { return *(const T *)bytes; }
};

template <class T, class Operation> T combine(const Operation &operation, const T &x, const T &y) {
  return T(operation(x, y));
}
template <class T, class Operation> maybe<T> combine(const Operation &operation, const maybe<T> &x, const maybe<T> &y) {
  return !x.is_present ? y : !y.is_present ? x : maybe<T>(T(operation(*x, *y)));
}

} // namespace detail
} // namespace sycl
