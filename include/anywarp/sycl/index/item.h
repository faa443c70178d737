// item and h_item: a work-item's place in a range, and in a hierarchical kernel.
#pragma once

namespace sycl {

template <int Dims = 1> class group;

template <int Dims, bool WithOffset> class item {
  id<Dims> place, offset;
  range<Dims> extent;

  constexpr item(const id<Dims> &place, const range<Dims> &extent, const id<Dims> &offset)
      : place(place), offset(offset), extent(extent) {}
  friend struct detail::items;
  friend class item<Dims, true>;
  friend class group<Dims>;

public:
  static constexpr int dimensions = Dims;

  template <bool Other, detail::only_if<WithOffset && !Other> = 0>
  constexpr item(const item<Dims, Other> &other) noexcept : item(other.place, other.extent, {}) {}

  constexpr id<Dims> get_id() const noexcept { return place; }
  constexpr std::size_t get_id(int dimension) const noexcept { return place[dimension]; }
  constexpr std::size_t operator[](int dimension) const noexcept { return place[dimension]; }
  constexpr range<Dims> get_range() const noexcept { return extent; }
  constexpr std::size_t get_range(int dimension) const noexcept { return extent[dimension]; }
  constexpr id<Dims> get_offset() const noexcept { return offset; }
  constexpr std::size_t get_offset(int dimension) const noexcept { return offset[dimension]; }
  constexpr std::size_t get_linear_id() const noexcept { return detail::linearise(place - offset, extent); }
  constexpr operator detail::scalar_index<Dims>() const noexcept { return {place[0]}; }

  friend constexpr bool operator==(const item &a, const item &b) noexcept {
    return a.place == b.place && a.extent == b.extent && a.offset == b.offset;
  }
  friend constexpr bool operator!=(const item &a, const item &b) noexcept { return !(a == b); }
};

template <int Dims = 1> class h_item {
  item<Dims, false> global, logical, physical;

  constexpr h_item(item<Dims, false> global, item<Dims, false> logical, item<Dims, false> physical)
      : global(global), logical(logical), physical(physical) {}
  friend class group<Dims>;

public:
  static constexpr int dimensions = Dims;

#define __ANYWARP_VIEW(name, member)                                                                       \
  constexpr item<Dims, false> get_##name() const noexcept { return member; }                               \
  constexpr id<Dims> get_##name##_id() const noexcept { return member.get_id(); }                          \
  constexpr std::size_t get_##name##_id(int dimension) const noexcept { return member.get_id(dimension); } \
  constexpr range<Dims> get_##name##_range() const noexcept { return member.get_range(); }                 \
  constexpr std::size_t get_##name##_range(int dimension) const noexcept { return member.get_range(dimension); }
  __ANYWARP_VIEW(global, global)
  __ANYWARP_VIEW(local, logical)
  __ANYWARP_VIEW(logical_local, logical)
  __ANYWARP_VIEW(physical_local, physical)
#undef __ANYWARP_VIEW

  friend constexpr bool operator==(const h_item &a, const h_item &b) noexcept {
    return a.global == b.global && a.logical == b.logical && a.physical == b.physical;
  }
  friend constexpr bool operator!=(const h_item &a, const h_item &b) noexcept { return !(a == b); }
};

} // namespace sycl
