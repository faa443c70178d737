// nd_item, and the way that launches make the arguments of kernels.
#pragma once

namespace sycl {

// Reads the thread's registers, so it holds nothing.
template <int Dims> class nd_item : public detail::work_group_operations {
  constexpr nd_item() {}
  friend struct detail::items;

  static constexpr int axis(int dimension) { return Dims - 1 - dimension; }

public:
  static constexpr int dimensions = Dims;

  std::size_t get_local_id(int dimension) const noexcept { return detail::hardware::thread(axis(dimension)); }
  std::size_t get_local_range(int dimension) const noexcept { return detail::hardware::threads(axis(dimension)); }
  std::size_t get_group(int dimension) const noexcept { return detail::hardware::block(axis(dimension)); }
  std::size_t get_group_range(int dimension) const noexcept { return detail::hardware::blocks(axis(dimension)); }
  std::size_t get_global_id(int dimension) const noexcept {
    using detail::id_word;
    return detail::widen_id(id_word(get_group(dimension)) * id_word(get_local_range(dimension)) +
                            id_word(get_local_id(dimension)));
  }
  std::size_t get_global_range(int dimension) const noexcept {
    return detail::widen_id(detail::id_word(get_group_range(dimension)) * detail::id_word(get_local_range(dimension)));
  }

#define __ANYWARP_ALL_DIMENSIONS(Index, name)                                \
  Index<Dims> name() const noexcept {                                        \
    return detail::index_of<Index<Dims>>([this](int d) { return name(d); }); \
  }
  __ANYWARP_ALL_DIMENSIONS(id, get_local_id)
  __ANYWARP_ALL_DIMENSIONS(id, get_global_id)
  __ANYWARP_ALL_DIMENSIONS(range, get_local_range)
  __ANYWARP_ALL_DIMENSIONS(range, get_group_range)
  __ANYWARP_ALL_DIMENSIONS(range, get_global_range)
#undef __ANYWARP_ALL_DIMENSIONS

  std::size_t get_global_linear_id() const noexcept { return detail::linearise(get_global_id(), get_global_range()); }
  std::size_t get_local_linear_id() const noexcept { return detail::linearise(get_local_id(), get_local_range()); }
  std::size_t get_group_linear_id() const noexcept { return get_group().get_group_linear_id(); }
  id<Dims> get_offset() const noexcept { return {}; }
  nd_range<Dims> get_nd_range() const noexcept { return {get_global_range(), get_local_range()}; }

  group<Dims> get_group() const noexcept {
    return {detail::read_axes<id<Dims>, detail::hardware::block>(), get_group_range(), get_local_range()};
  }
  sub_group get_sub_group() const noexcept { return {}; }

  void barrier(access::fence_space = access::fence_space::global_and_local) const noexcept {
    detail::hardware::block_barrier();
  }

  friend bool operator==(const nd_item &, const nd_item &) noexcept { return true; }
  friend bool operator!=(const nd_item &, const nd_item &) noexcept { return false; }
};

struct detail::items {
  template <int Dims> static nd_item<Dims> this_nd_item() { return {}; }

  template <int Dims> static item<Dims, false> make_item(const id<Dims> &place, const range<Dims> &extent) {
    return {place, extent, {}};
  }
  // `place` includes the offset.
  template <int Dims>
  static item<Dims, true> make_item(const id<Dims> &place, const range<Dims> &extent, const id<Dims> &offset) {
    return {place, extent, offset};
  }

  template <int Dims>
  static group<Dims> make_hierarchical_group(const id<Dims> &place, const range<Dims> &groups,
                                             const range<Dims> &local) {
    return {place, groups, local};
  }
};

} // namespace sycl
