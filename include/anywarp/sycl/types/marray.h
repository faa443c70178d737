// marray, and the short names of vec and marray types.
#pragma once

namespace sycl {

template <class T, std::size_t N> class marray : detail::elementwise {
  T elements[N];

public:
  using value_type = T;
  using reference = T &;
  using const_reference = const T &;
  using iterator = T *;
  using const_iterator = const T *;

  constexpr marray() : elements{} {}
  explicit constexpr marray(const T &value) : elements{} { *this = value; }
  template <class First, class... Parts, detail::only_if<detail::concatenates_to<T, N, First, Parts...>> = 0>
  constexpr marray(const First &first, const Parts &...parts) : elements{} {
    detail::concatenate(elements, first, parts...);
  }
  template <class U, detail::only_if<std::is_convertible_v<U, T>> = 0> constexpr marray &operator=(const U &value) {
    return *this = detail::map<marray>([](T x) { return x; }, value);
  }

  static constexpr std::size_t size() noexcept { return N; }
  constexpr operator detail::sole_element<T, N>() const { return {elements[0]}; }
  template <class Index> constexpr T &operator[](const Index &index) { return elements[std::size_t(index)]; }
  template <class Index> constexpr const T &operator[](const Index &index) const {
    return elements[std::size_t(index)];
  }
  constexpr iterator begin() { return elements; }
  constexpr const_iterator begin() const { return elements; }
  constexpr iterator end() { return elements + N; }
  constexpr const_iterator end() const { return elements + N; }
};

#define __ANYWARP_SIZED(name, type, count) \
  using name##count = vec<type, count>;    \
  using m##name##count = marray<type, count>;
#define __ANYWARP_NAMES(name, type)                                                            \
  __ANYWARP_SIZED(name, type, 2) __ANYWARP_SIZED(name, type, 3) __ANYWARP_SIZED(name, type, 4) \
  __ANYWARP_SIZED(name, type, 8) __ANYWARP_SIZED(name, type, 16)
__ANYWARP_NAMES(bool, bool)
__ANYWARP_NAMES(char, std::int8_t)
__ANYWARP_NAMES(schar, signed char)
__ANYWARP_NAMES(uchar, std::uint8_t)
__ANYWARP_NAMES(short, std::int16_t)
__ANYWARP_NAMES(ushort, std::uint16_t)
__ANYWARP_NAMES(int, std::int32_t)
__ANYWARP_NAMES(uint, std::uint32_t)
__ANYWARP_NAMES(long, std::int64_t)
__ANYWARP_NAMES(ulong, std::uint64_t)
__ANYWARP_NAMES(longlong, long long)
__ANYWARP_NAMES(ulonglong, unsigned long long)
__ANYWARP_NAMES(half, half)
__ANYWARP_NAMES(float, float)
__ANYWARP_NAMES(double, double)
#undef __ANYWARP_NAMES
#undef __ANYWARP_SIZED

using schar = signed char;
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using longlong = long long;
using ulonglong = unsigned long long;

namespace opencl {
using cl_bool = bool;
using cl_char = std::int8_t;
using cl_uchar = std::uint8_t;
using cl_short = std::int16_t;
using cl_ushort = std::uint16_t;
using cl_int = std::int32_t;
using cl_uint = std::uint32_t;
using cl_long = std::int64_t;
using cl_ulong = std::uint64_t;
using cl_half = half;
using cl_float = float;
using cl_double = double;
} // namespace opencl
using namespace opencl;

} // namespace sycl
