// half and oneAPI's bfloat16.
#pragma once

namespace sycl {
namespace detail {

namespace bases {

struct binary16 {
  using storage = _Float16;
  static constexpr int digits = 11, min_exponent = -13, max_exponent = 16;
  // What a pair of operands is converted to: half gives way to a wider real, and an integer gives way to half.
  template <class Other> using common = std::conditional_t<std::is_floating_point_v<Other>, Other, _Float16>;
  template <class Other> static constexpr bool absorbs = !std::is_floating_point_v<Other>;

  template <class T> static constexpr storage narrow(T value) { return storage(value); }
  static constexpr float widen(storage value) { return value; }
};

struct brain16 {
  using storage = std::uint16_t;
  static constexpr int digits = 8, min_exponent = -125, max_exponent = 128;
  template <class Other> using common = float;
  template <class Other> static constexpr bool absorbs = true;

  static constexpr storage narrow(float value) {
#ifdef __SYCL_DEVICE_ONLY__
    return bit_cast<storage>(__bf16(value));
#else
    // The host's runtime library may lack the conversion.
    std::uint32_t bits = bit_cast<std::uint32_t>(value);
    return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
  }
  static constexpr float widen(storage bits) { return bit_cast<float>(std::uint32_t(bits) << 16); }
};

template <class Format> class small_float;
template <class T> inline constexpr bool is_small_float = false;
template <class Format> inline constexpr bool is_small_float<small_float<Format>> = true;

template <class Format> class small_float {
  typename Format::storage stored;

  template <class T> static constexpr bool is_operand = std::is_arithmetic_v<T> || std::is_same_v<T, small_float>;
  template <class T> using result = std::conditional_t<Format::template absorbs<T>, small_float, T>;

  template <class Other, class T> static constexpr auto operand(T value) {
    using common = typename Format::template common<Other>;
    if constexpr (!is_small_float<T>) return common(value);
    else if constexpr (std::is_same_v<common, typename Format::storage>) return value.stored;
    else return common(float(value));
  }

public:
  small_float() = default;
  constexpr small_float(float value) : stored(Format::narrow(value)) {}
  template <class T, only_if<std::is_arithmetic_v<T> || std::is_same_v<T, _Float16>> = 0>
  constexpr small_float(T value) : stored(Format::narrow(value)) {}
  template <class Other> constexpr small_float(small_float<Other> value) : small_float(float(value)) {}

  constexpr operator float() const { return Format::widen(stored); }

  // The cast drops the excess precision that a target without half arithmetic computes in.
#define __ANYWARP_BOTH_WAYS(Result, op)                                                                              \
  template <class T, only_if<is_operand<T>> = 0> friend constexpr Result operator op(small_float a, T b) {           \
    return Result(operand<T>(a) op operand<T>(b));                                                                   \
  }                                                                                                                  \
  template <class T, only_if<std::is_arithmetic_v<T>> = 0> friend constexpr Result operator op(T a, small_float b) { \
    return Result(operand<T>(a) op operand<T>(b));                                                                   \
  }
#define __ANYWARP_ARITHMETIC(op)     \
  __ANYWARP_BOTH_WAYS(result<T>, op) \
  constexpr small_float &operator op##=(small_float other) { return *this = *this op other; }
  __ANYWARP_ARITHMETIC(+) __ANYWARP_ARITHMETIC(-) __ANYWARP_ARITHMETIC(*) __ANYWARP_ARITHMETIC(/)
  __ANYWARP_BOTH_WAYS(bool, ==) __ANYWARP_BOTH_WAYS(bool, !=)
  __ANYWARP_BOTH_WAYS(bool, <) __ANYWARP_BOTH_WAYS(bool, >) __ANYWARP_BOTH_WAYS(bool, <=) __ANYWARP_BOTH_WAYS(bool, >=)
#undef __ANYWARP_ARITHMETIC
#undef __ANYWARP_BOTH_WAYS

  constexpr small_float operator+() const { return *this; }
  constexpr small_float operator-() const { return -operand<small_float>(*this); }
  constexpr small_float &operator++() { return *this += 1; }
  constexpr small_float &operator--() { return *this -= 1; }
  constexpr small_float operator++(int) {
    small_float before = *this;
    return ++*this, before;
  }
  constexpr small_float operator--(int) {
    small_float before = *this;
    return --*this, before;
  }

  template <class Char, class Traits>
  friend std::basic_istream<Char, Traits> &operator>>(std::basic_istream<Char, Traits> &input, small_float &value) {
    float wide = 0;
    return input >> wide, value = wide, input;
  }
};

} // namespace bases

template <class T> inline constexpr bool is_real = std::is_floating_point_v<T> || is_small_float<T>;
template <class T> inline constexpr bool is_number = std::is_arithmetic_v<T> || is_small_float<T>;

template <std::size_t Bytes>
using signed_of_size = std::conditional_t<
    Bytes == 1, std::int8_t,
    std::conditional_t<Bytes == 2, std::int16_t, std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>>;
template <class T> using bits_of = std::make_unsigned_t<signed_of_size<sizeof(T)>>;

} // namespace detail

using half = detail::small_float<detail::binary16>;

namespace ext::oneapi {
using bfloat16 = sycl::detail::small_float<sycl::detail::brain16>;
}

} // namespace sycl

template <class Format> struct std::numeric_limits<sycl::detail::small_float<Format>> : std::numeric_limits<float> {
private:
  using real = sycl::detail::small_float<Format>;
  static constexpr int fraction = Format::digits - 1, infinite = 0x7fff >> fraction << fraction;
  static constexpr real from_bits(int bits) { return sycl::bit_cast<real>(std::uint16_t(bits)); }

public:
  static constexpr int digits = Format::digits, digits10 = fraction * 3 / 10, max_digits10 = digits * 3 / 10 + 2;
  static constexpr int min_exponent = Format::min_exponent, min_exponent10 = (min_exponent - 1) * 3 / 10;
  static constexpr int max_exponent = Format::max_exponent, max_exponent10 = max_exponent * 3 / 10;

  static constexpr real min() noexcept { return from_bits(1 << fraction); }
  static constexpr real max() noexcept { return from_bits(infinite - 1); }
  static constexpr real lowest() noexcept { return -max(); }
  static constexpr real epsilon() noexcept { return 1.0f / (1 << fraction); }
  static constexpr real round_error() noexcept { return 0.5f; }
  static constexpr real infinity() noexcept { return from_bits(infinite); }
  static constexpr real quiet_NaN() noexcept { return from_bits(infinite | 1 << (fraction - 1)); }
  static constexpr real signaling_NaN() noexcept { return from_bits(infinite | 1); }
  static constexpr real denorm_min() noexcept { return from_bits(1); }
};

template <class Format> struct std::hash<sycl::detail::small_float<Format>> : std::hash<float> {};
