// What SYCL takes early from C++20: span and bit_cast.
#pragma once

namespace sycl {

using byte = std::uint8_t;

template <class To, class From> constexpr To bit_cast(const From &from) noexcept {
  return __builtin_bit_cast(To, from);
}

inline constexpr std::size_t dynamic_extent = std::size_t(-1);

template <class T, std::size_t Extent = dynamic_extent> class span {
  T *start = nullptr;
  std::size_t count = 0;

public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using pointer = T *;
  using const_pointer = const T *;
  using reference = T &;
  using const_reference = const T &;
  using iterator = T *;
  using reverse_iterator = std::reverse_iterator<T *>;
  static constexpr size_type extent = Extent;

  constexpr span() noexcept = default;
  constexpr span(T *start, size_type count) : start(start), count(count) {}
  template <class End, detail::only_if<std::is_convertible_v<End, T *>> = 0>
  constexpr span(T *start, End end) : span(start, size_type(end - start)) {}
  template <class Range, class Element = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>,
            detail::only_if<std::is_convertible_v<Element (*)[], T (*)[]>> = 0>
  constexpr span(Range &&elements) : span(std::data(elements), std::size(elements)) {}

  constexpr T *data() const noexcept { return start; }
  constexpr size_type size() const noexcept { return Extent == dynamic_extent ? count : Extent; }
  constexpr size_type size_bytes() const noexcept { return size() * sizeof(T); }
  constexpr bool empty() const noexcept { return size() == 0; }
  constexpr T &operator[](size_type index) const { return start[index]; }
  constexpr T &front() const { return *start; }
  constexpr T &back() const { return end()[-1]; }
  constexpr iterator begin() const noexcept { return start; }
  constexpr iterator end() const noexcept { return start + size(); }
  constexpr reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  constexpr reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }

  constexpr span<T> first(size_type length) const { return {start, length}; }
  constexpr span<T> last(size_type length) const { return {end() - length, length}; }
  constexpr span<T> subspan(size_type offset, size_type length = dynamic_extent) const {
    return {start + offset, length == dynamic_extent ? size() - offset : length};
  }
  template <size_type Length> constexpr span<T, Length> first() const { return first(Length); }
  template <size_type Length> constexpr span<T, Length> last() const { return last(Length); }
  template <size_type Offset, size_type Length = dynamic_extent> constexpr auto subspan() const {
    constexpr bool takes_known_rest = Length == dynamic_extent && Extent != dynamic_extent;
    return span<T, takes_known_rest ? Extent - Offset : Length>(subspan(Offset, Length));
  }
};
template <class T, std::size_t N> span(T (&)[N]) -> span<T, N>;
template <class T, std::size_t N> span(std::array<T, N> &) -> span<T, N>;
template <class T, std::size_t N> span(const std::array<T, N> &) -> span<const T, N>;
template <class Range> span(Range &) -> span<std::remove_pointer_t<decltype(std::declval<Range &>().data())>>;

template <class T, std::size_t Extent> auto as_bytes(span<T, Extent> elements) noexcept {
  constexpr std::size_t bytes = Extent == dynamic_extent ? Extent : Extent * sizeof(T);
  return span<const std::byte, bytes>((const std::byte *)elements.data(), elements.size_bytes());
}
template <class T, std::size_t Extent, detail::only_if<!std::is_const_v<T>> = 0>
auto as_writable_bytes(span<T, Extent> elements) noexcept {
  return span<std::byte, decltype(as_bytes(elements))::extent>((std::byte *)elements.data(), elements.size_bytes());
}

} // namespace sycl
