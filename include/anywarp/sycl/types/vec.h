// vec and its swizzles.
#pragma once

namespace sycl {

struct elem {
  static constexpr int x = 0, y = 1, z = 2, w = 3, r = 0, g = 1, b = 2, a = 3;
  static constexpr int s0 = 0, s1 = 1, s2 = 2, s3 = 3, s4 = 4, s5 = 5, s6 = 6, s7 = 7;
  static constexpr int s8 = 8, s9 = 9, sA = 10, sB = 11, sC = 12, sD = 13, sE = 14, sF = 15;
};

namespace detail {

// Three elements take the room of four.
constexpr int padded(int count) { return count == 3 ? 4 : count; }

namespace bases {

// The members that a vec and a swizzle have in common, given Self's `operator[]` and `swizzle`.
template <class Self, class T, int N> class vector_members : elementwise {
  constexpr Self &self() { return static_cast<Self &>(*this); }
  constexpr const Self &self() const { return static_cast<const Self &>(*this); }

  // `Self::fourth` stands in for the fourth of three elements, whose value is undefined.
  template <int First, int Step, class Vector, int... I>
  static constexpr auto half_of(Vector &vector, std::integer_sequence<int, I...>) {
    return vector.template swizzle<(First + Step * I < N ? First + Step * I : Vector::fourth)...>();
  }

public:
  using element_type = T;
  using value_type = T;

  static constexpr std::size_t size() noexcept { return N; }
  static constexpr std::size_t byte_size() noexcept { return sizeof(T) * padded(N); }
  static constexpr std::size_t get_count() { return size(); }
  static constexpr std::size_t get_size() { return byte_size(); }
  constexpr operator sole_element<T, N>() const { return {self()[0]}; }

#define __ANYWARP_ACCESS(name, result)               \
  constexpr decltype(auto) name() { return result; } \
  constexpr decltype(auto) name() const { return result; }
#define __ANYWARP_ELEMENT(name) __ANYWARP_ACCESS(name, self().template at<elem::name>())
#define __ANYWARP_ELEMENTS(a, b, c, d) \
  __ANYWARP_ELEMENT(a) __ANYWARP_ELEMENT(b) __ANYWARP_ELEMENT(c) __ANYWARP_ELEMENT(d)
#define __ANYWARP_HALF(name, first, step) \
  __ANYWARP_ACCESS(name, (half_of<first, step>(self(), std::make_integer_sequence<int, padded(N) / 2>())))
  __ANYWARP_ELEMENTS(x, y, z, w) __ANYWARP_ELEMENTS(r, g, b, a)
  __ANYWARP_ELEMENTS(s0, s1, s2, s3) __ANYWARP_ELEMENTS(s4, s5, s6, s7)
  __ANYWARP_ELEMENTS(s8, s9, sA, sB) __ANYWARP_ELEMENTS(sC, sD, sE, sF)
  __ANYWARP_HALF(lo, 0, 1) __ANYWARP_HALF(hi, padded(N) / 2, 1) __ANYWARP_HALF(even, 0, 2) __ANYWARP_HALF(odd, 1, 2)
#ifdef SYCL_SIMPLE_SWIZZLES
#include <anywarp/sycl/types/simple_swizzles.h>
#endif
#undef __ANYWARP_HALF
#undef __ANYWARP_ELEMENTS
#undef __ANYWARP_ELEMENT
#undef __ANYWARP_ACCESS

  template <class To, rounding_mode Mode = rounding_mode::automatic> vec<To, N> convert() const {
    return map<vec<To, N>>([](T x) { return detail::convert<To, Mode>(x); }, self());
  }
  template <class To> To as() const { return sycl::bit_cast<To>(vec<T, N>(self())); }

  void load(std::size_t offset, const T *from) {
#pragma unroll
    for (int i = 0; i < N; ++i) self()[i] = from[offset * N + i];
  }
  void store(std::size_t offset, T *to) const {
#pragma unroll
    for (int i = 0; i < N; ++i) to[offset * N + i] = self()[i];
  }
};

// Some elements of a vec, which may be const, in any order.
template <class Vector, int... Indices>
class swizzled : public vector_members<swizzled<Vector, Indices...>, typename Vector::value_type, sizeof...(Indices)> {
  using T = typename Vector::value_type;
  static constexpr int N = sizeof...(Indices), fourth = 2;
  friend class vector_members<swizzled, T, N>;
  Vector *source;

  static constexpr int source_index(int index) {
    int position = 0, found = 0;
    return ((found = position++ == index ? Indices : found), ...);
  }
  template <int Index> constexpr auto &at() const {
    static_assert(Index < N, "the swizzle has no such element");
    return (*this)[Index];
  }

public:
  explicit constexpr swizzled(Vector &source) : source(&source) {}
  swizzled(const swizzled &) = default;

  constexpr auto &operator[](int index) const { return (*source)[source_index(index)]; }
  template <int... Chosen> constexpr swizzled<Vector, source_index(Chosen)...> swizzle() const {
    return swizzled<Vector, source_index(Chosen)...>(*source);
  }

  // All of `other` is read first, since it may be a swizzle of the same vec.
  template <class Other, only_if<leads<vec<T, N>, Other>> = 0>
  constexpr const swizzled &operator=(const Other &other) const {
    auto values = map<vec<T, N>>([](T x) { return x; }, other);
    int index = 0;
    return (((*source)[Indices] = values[index++]), ...), *this;
  }
  constexpr const swizzled &operator=(const swizzled &other) const { return *this = vec<T, N>(other); }
};

} // namespace bases

} // namespace detail

template <class T, int N>
class alignas(sizeof(T) * detail::padded(N) < 64 ? sizeof(T) * detail::padded(N) : 64) vec
    : public detail::vector_members<vec<T, N>, T, N> {
  static_assert(N == 1 || N == 2 || N == 3 || N == 4 || N == 8 || N == 16, "a vec has 1, 2, 3, 4, 8 or 16 elements");
  static constexpr int fourth = 3;
  friend class detail::vector_members<vec, T, N>;
  T elements[detail::padded(N)];

  template <int Index> constexpr T &at() { return const_cast<T &>(std::as_const(*this).template at<Index>()); }
  template <int Index> constexpr const T &at() const {
    static_assert(Index < N, "the vec has no such element");
    return elements[Index];
  }

public:
  vec() = default;
  explicit constexpr vec(const T &value) : elements{} { *this = value; }
  template <class First, class... Parts, detail::only_if<detail::concatenates_to<T, N, First, Parts...>> = 0>
  constexpr vec(const First &first, const Parts &...parts) : elements{} {
    detail::concatenate(elements, first, parts...);
  }
  template <class U, detail::only_if<std::is_convertible_v<U, T>> = 0> constexpr vec &operator=(const U &value) {
    return *this = detail::map<vec>([](T x) { return x; }, value);
  }

  constexpr T &operator[](int index) { return elements[index]; }
  constexpr const T &operator[](int index) const { return elements[index]; }

  template <int... Indices> constexpr auto swizzle() { return detail::swizzled<vec, Indices...>(*this); }
  template <int... Indices> constexpr auto swizzle() const { return detail::swizzled<const vec, Indices...>(*this); }
};
template <class T, class... Rest, detail::only_if<(std::is_same_v<T, Rest> && ...) && !detail::is_shaped<T>> = 0>
vec(T, Rest...) -> vec<T, sizeof...(Rest) + 1>;
template <class Vector, int... Indices>
vec(detail::swizzled<Vector, Indices...>) -> vec<typename Vector::value_type, sizeof...(Indices)>;

} // namespace sycl
