// Conversion of one element with a rounding mode.
#pragma once

namespace sycl {

enum class rounding_mode { automatic, rte, rtz, rtp, rtn };

namespace detail {

// What a real is computed in.
template <class T> using widened = std::conditional_t<is_small_float<T>, float, T>;

// The neighbour of `value`, which is not NaN, in the given direction.
template <class Real> Real neighbour(Real value, bool upwards) {
  using bits = bits_of<Real>;
  if (value == 0) return upwards ? std::numeric_limits<Real>::denorm_min() : -std::numeric_limits<Real>::denorm_min();
  return bit_cast<Real>(bits(bit_cast<bits>(value) + (upwards == (value > 0) ? 1 : -1)));
}

// The sign of `rounded - exact`, without rounding either of them.
template <class To, class From> int rounding_error(To rounded, From exact) {
  using wide = std::conditional_t<std::is_same_v<To, double> || std::is_same_v<From, double>, double, float>;
  wide x = rounded;
  if constexpr (is_real<From>) return (x > wide(exact)) - (x < wide(exact));
  else if (x >= wide(std::numeric_limits<From>::max() / 2 + 1) * 2) return 1;
  else if (x < wide(std::numeric_limits<From>::lowest())) return -1;
  else return (From(x) > exact) - (From(x) < exact);
}

template <class To, rounding_mode Mode, class From> To convert(From value) {
  if constexpr (is_real<From> && !is_real<To> && !std::is_same_v<To, bool>) {
    widened<From> x = value;
    if constexpr (Mode == rounding_mode::rte) return To(std::rint(x));
    else if constexpr (Mode == rounding_mode::rtp) return To(std::ceil(x));
    else if constexpr (Mode == rounding_mode::rtn) return To(std::floor(x));
    else return To(x);
  } else if constexpr (is_real<To> && Mode > rounding_mode::rte) {
    To nearest = To(value);
    bool upwards = Mode == rounding_mode::rtp || (Mode == rounding_mode::rtz && value < 0);
    return rounding_error(nearest, value) == (upwards ? -1 : 1) ? neighbour(nearest, upwards) : nearest;
  } else {
    return To(value);
  }
}

} // namespace detail
} // namespace sycl
