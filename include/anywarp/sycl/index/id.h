// id, range and nd_range.
#pragma once

namespace sycl {

template <int Dims = 1> class id;
template <int Dims = 1> class range;
template <int Dims = 1, bool WithOffset = true> class item;

namespace detail {

template <bool Condition> using only_if = std::enable_if_t<Condition, int>;

// Gives an index of one dimension its conversion to size_t. It is no template, so that conversions may follow it.
struct no_conversion {
  std::size_t unused;
};
template <int Dims> using scalar_index = std::conditional_t<Dims == 1, std::size_t, no_conversion>;

namespace bases {

template <class Self, int Dims> class coordinates {
  static_assert(Dims >= 1 && Dims <= 3, "an index has one, two or three dimensions");
  std::size_t values[Dims] = {};

  // Reals are left out, so that `i * 0.5f` converts a one-dimensional `i` instead.
  template <class T>
  static constexpr bool is_operand =
      !std::is_floating_point_v<T> &&
      std::is_convertible_v<T, std::conditional_t<std::is_class_v<T>, Self, std::size_t>>;
  template <class A, class B> static constexpr bool leads = std::is_base_of_v<Self, A> && is_operand<B>;

  template <class T> static constexpr Self spread(const T &operand) {
    if constexpr (std::is_class_v<T>) return operand;
    else if constexpr (Dims == 1) return Self(operand);
    else if constexpr (Dims == 2) return Self(operand, operand);
    else return Self(operand, operand, operand);
  }

public:
  static constexpr int dimensions = Dims;

  constexpr coordinates() noexcept = default;
  template <int D = Dims, only_if<D == 1> = 0> constexpr coordinates(std::size_t x) noexcept : values{x} {}
  template <int D = Dims, only_if<D == 2> = 0>
  constexpr coordinates(std::size_t y, std::size_t x) noexcept : values{y, x} {}
  template <int D = Dims, only_if<D == 3> = 0>
  constexpr coordinates(std::size_t z, std::size_t y, std::size_t x) noexcept : values{z, y, x} {}

  constexpr std::size_t get(int dimension) const noexcept { return values[dimension]; }
  constexpr std::size_t &operator[](int dimension) noexcept { return values[dimension]; }
  constexpr std::size_t operator[](int dimension) const noexcept { return values[dimension]; }

#define __ANYWARP_BOTH_WAYS(Result, op, body)                                   \
  template <class L, class R, only_if<leads<L, R> || leads<R, L>> = 0>          \
  friend constexpr Result operator op(const L &left, const R &right) noexcept { \
    Self a = spread(left), b = spread(right);                                   \
    body;                                                                       \
  }
#define __ANYWARP_BINARY(op) __ANYWARP_BOTH_WAYS(Self, op, for (int d = 0; d < Dims; ++d) a[d] = a[d] op b[d]; return a)
#define __ANYWARP_ASSIGNING(op)                                                \
  __ANYWARP_BINARY(op)                                                         \
  template <class T, only_if<is_operand<T>> = 0>                               \
  friend constexpr Self &operator op##=(Self &left, const T &right) noexcept { \
    return left = left op right;                                               \
  }
  __ANYWARP_ASSIGNING(+) __ANYWARP_ASSIGNING(-) __ANYWARP_ASSIGNING(*) __ANYWARP_ASSIGNING(/) __ANYWARP_ASSIGNING(%)
  __ANYWARP_ASSIGNING(<<) __ANYWARP_ASSIGNING(>>) __ANYWARP_ASSIGNING(&) __ANYWARP_ASSIGNING(|) __ANYWARP_ASSIGNING(^)
  __ANYWARP_BINARY(&&) __ANYWARP_BINARY(||)
  __ANYWARP_BINARY(<) __ANYWARP_BINARY(>) __ANYWARP_BINARY(<=) __ANYWARP_BINARY(>=)
  __ANYWARP_BOTH_WAYS(bool, ==, return a[0] == b[0] && a[Dims / 2] == b[Dims / 2] && a[Dims - 1] == b[Dims - 1])
  __ANYWARP_BOTH_WAYS(bool, !=, return !(a == b))
#undef __ANYWARP_ASSIGNING
#undef __ANYWARP_BINARY
#undef __ANYWARP_BOTH_WAYS

  friend constexpr Self operator+(const Self &self) noexcept { return self; }
  friend constexpr Self operator-(const Self &self) noexcept { return 0 - self; }
  friend constexpr Self &operator++(Self &self) noexcept { return self += 1; }
  friend constexpr Self &operator--(Self &self) noexcept { return self -= 1; }
  friend constexpr Self operator++(Self &self, int) noexcept { return ++self - 1; }
  friend constexpr Self operator--(Self &self, int) noexcept { return --self + 1; }
};

} // namespace bases

// The id or range whose coordinate in each dimension is `of(dimension)`.
template <class Index, class Of> constexpr Index index_of(Of of) {
  if constexpr (Index::dimensions == 1) return Index(of(0));
  else if constexpr (Index::dimensions == 2) return Index(of(0), of(1));
  else return Index(of(0), of(1), of(2));
}

} // namespace detail

template <int Dims> class range : public detail::coordinates<range<Dims>, Dims> {
public:
  using detail::coordinates<range, Dims>::coordinates;

  constexpr std::size_t size() const noexcept {
    return this->get(0) * (Dims > 1 ? this->get(1) : 1) * (Dims > 2 ? this->get(2) : 1);
  }
};
range(std::size_t) -> range<1>;
range(std::size_t, std::size_t) -> range<2>;
range(std::size_t, std::size_t, std::size_t) -> range<3>;

template <int Dims> class id : public detail::coordinates<id<Dims>, Dims> {
public:
  using detail::coordinates<id, Dims>::coordinates;

  constexpr id() noexcept = default;
  constexpr id(const range<Dims> &extent) noexcept : id(detail::index_of<id>([&](int d) { return extent[d]; })) {}
  template <bool WithOffset> constexpr id(const item<Dims, WithOffset> &place) noexcept : id(place.get_id()) {}

  constexpr operator detail::scalar_index<Dims>() const noexcept { return {this->get(0)}; }
};
id(std::size_t) -> id<1>;
id(std::size_t, std::size_t) -> id<2>;
id(std::size_t, std::size_t, std::size_t) -> id<3>;

template <int Dims = 1> class nd_range {
  range<Dims> global, local;
  id<Dims> offset;

public:
  static constexpr int dimensions = Dims;

  constexpr nd_range() noexcept = default;
  constexpr nd_range(range<Dims> global, range<Dims> local, id<Dims> offset = {}) noexcept
      : global(global), local(local), offset(offset) {}

  constexpr range<Dims> get_global_range() const noexcept { return global; }
  constexpr range<Dims> get_local_range() const noexcept { return local; }
  constexpr range<Dims> get_group_range() const noexcept { return global / local; }
  constexpr id<Dims> get_offset() const noexcept { return offset; }

  friend constexpr bool operator==(const nd_range &a, const nd_range &b) noexcept {
    return a.global == b.global && a.local == b.local && a.offset == b.offset;
  }
  friend constexpr bool operator!=(const nd_range &a, const nd_range &b) noexcept { return !(a == b); }
};

namespace detail {

// What ids are computed in. Narrow ids take half the registers, and a CPU does twice as many at once.
#ifdef __SYCL_ID_QUERIES_FIT_IN_INT__
using id_word = unsigned;
#else
using id_word = std::size_t;
#endif

constexpr std::size_t widen_id(id_word value) {
  __builtin_assume(value <= id_word(-1) / 2);
  return value;
}

template <int Dims> constexpr std::size_t linearise(const id<Dims> &place, const range<Dims> &extent) {
  id_word linear = place[0];
  if constexpr (Dims > 1) linear = linear * id_word(extent[1]) + id_word(place[1]);
  if constexpr (Dims > 2) linear = linear * id_word(extent[2]) + id_word(place[2]);
  return widen_id(linear);
}

template <int Dims> constexpr id<Dims> delinearise(id_word linear, const range<Dims> &extent) {
  id<Dims> place;
  if constexpr (Dims > 2) place[2] = linear % id_word(extent[2]), linear /= id_word(extent[2]);
  if constexpr (Dims > 1) place[1] = linear % id_word(extent[1]), linear /= id_word(extent[1]);
  place[0] = widen_id(linear);
  return place;
}

} // namespace detail
} // namespace sycl
