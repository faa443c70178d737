// group and sub_group, their barriers and copies, and the loops of hierarchical kernels.
#pragma once

namespace sycl {

template <int Dims = 1> class nd_item;

// A copy is made at once. Waiting makes every work-item's share of it visible.
class device_event {
public:
  void wait() noexcept { detail::hardware::block_barrier(); }
};

namespace detail {

// The members that group and nd_item have in common.
struct work_group_operations {
  template <class To, class From, access::address_space ToSpace, access::address_space FromSpace,
            access::decorated ToDecorated, access::decorated FromDecorated>
  device_event async_work_group_copy(multi_ptr<To, ToSpace, ToDecorated> to,
                                     multi_ptr<From, FromSpace, FromDecorated> from, std::size_t count,
                                     std::size_t global_stride = 1) const noexcept {
    constexpr bool gathers = ToSpace == access::address_space::local_space;
    for (std::size_t i = hardware::rank(); i < count; i += hardware::block_size())
      to[gathers ? i : i * global_stride] = from[gathers ? i * global_stride : i];
    return {};
  }
  template <class... Events> void wait_for(Events...) const noexcept { device_event().wait(); }

  template <access_mode = access_mode::read_write>
  void mem_fence(access::fence_space = access::fence_space::global_and_local) const noexcept {
    atomic_fence(memory_order::acq_rel, memory_scope::work_group);
  }
};

template <class Index> Index read_axes(unsigned (*special_register)(int)) {
  return index_of<Index>([=](int dimension) { return special_register(Index::dimensions - 1 - dimension); });
}

} // namespace detail

// Holds its place by value, since one thread runs the whole group of a hierarchical kernel.
template <int Dims> class group : public detail::work_group_operations {
  id<Dims> place;
  range<Dims> groups, local;

  constexpr group(const id<Dims> &place, const range<Dims> &groups, const range<Dims> &local)
      : place(place), groups(groups), local(local) {}
  friend struct detail::items;
  friend class nd_item<Dims>;

  template <class Body> static void for_each(const range<Dims> &extent, const Body &body) {
    for (std::size_t z = 0; z < (Dims > 2 ? extent[0] : 1); ++z)
      for (std::size_t y = 0; y < (Dims > 1 ? extent[Dims > 2] : 1); ++y)
        for (std::size_t x = 0; x < extent[Dims - 1]; ++x)
          body(detail::index_of<id<Dims>>([&](int d) { return d == Dims - 1 ? x : d == Dims - 2 ? y : z; }));
  }

  h_item<Dims> item_at(const id<Dims> &physical, const id<Dims> &logical, const range<Dims> &logical_range) const {
    return {{place * local + physical, groups * local, {}}, {logical, logical_range, {}}, {physical, local, {}}};
  }

public:
  using id_type = id<Dims>;
  using range_type = range<Dims>;
  using linear_id_type = std::size_t;
  static constexpr int dimensions = Dims;
  static constexpr memory_scope fence_scope = memory_scope::work_group;

  id<Dims> get_group_id() const noexcept { return place; }
  std::size_t get_group_id(int dimension) const noexcept { return place[dimension]; }
  std::size_t operator[](int dimension) const noexcept { return place[dimension]; }
  std::size_t get_group_linear_id() const noexcept { return detail::linearise(place, groups); }
  range<Dims> get_group_range() const noexcept { return groups; }
  std::size_t get_group_range(int dimension) const noexcept { return groups[dimension]; }
  std::size_t get_group_linear_range() const noexcept { return groups.size(); }

  id<Dims> get_local_id() const noexcept { return detail::read_axes<id<Dims>>(detail::hardware::thread); }
  std::size_t get_local_id(int dimension) const noexcept { return detail::hardware::thread(Dims - 1 - dimension); }
  std::size_t get_local_linear_id() const noexcept { return detail::linearise(get_local_id(), local); }
  range<Dims> get_local_range() const noexcept { return local; }
  std::size_t get_local_range(int dimension) const noexcept { return local[dimension]; }
  std::size_t get_local_linear_range() const noexcept { return local.size(); }
  range<Dims> get_max_local_range() const noexcept { return local; }
  bool leader() const noexcept { return get_local_linear_id() == 0; }

  // From SYCL 1.2.1.
  id<Dims> get_id() const noexcept { return place; }
  std::size_t get_id(int dimension) const noexcept { return place[dimension]; }
  std::size_t get_linear_id() const noexcept { return get_group_linear_id(); }
  range<Dims> get_global_range() const noexcept { return groups * local; }
  std::size_t get_global_range(int dimension) const noexcept { return groups[dimension] * local[dimension]; }

  template <class Body> void parallel_for_work_item(const Body &body) const {
    for_each(local, [&](const id<Dims> &at) { body(item_at(at, at, local)); });
  }
  template <class Body> void parallel_for_work_item(range<Dims> logical, const Body &body) const {
    for_each(logical, [&](const id<Dims> &at) { body(item_at(at % local, at, logical)); });
  }

  friend bool operator==(const group &a, const group &b) noexcept {
    return a.place == b.place && a.groups == b.groups && a.local == b.local;
  }
  friend bool operator!=(const group &a, const group &b) noexcept { return !(a == b); }
};

template <class T, int Dims = 1> class private_memory {
  T values[detail::hardware::max_threads];

public:
  private_memory(const group<Dims> &) {}
  T &operator()(const h_item<Dims> &owner) { return values[owner.get_physical_local().get_linear_id()]; }
};

// A warp. The last of a work-group may be short.
class sub_group {
public:
  using id_type = id<1>;
  using range_type = range<1>;
  using linear_id_type = std::uint32_t;
  static constexpr int dimensions = 1;
  static constexpr memory_scope fence_scope = memory_scope::sub_group;

  linear_id_type get_group_linear_id() const noexcept { return detail::hardware::warp(); }
  linear_id_type get_local_linear_id() const noexcept { return detail::hardware::lane(); }
  linear_id_type get_group_linear_range() const noexcept { return detail::hardware::warps(); }
  linear_id_type get_local_linear_range() const noexcept { return detail::hardware::lanes(); }
  id<1> get_group_id() const noexcept { return get_group_linear_id(); }
  id<1> get_local_id() const noexcept { return get_local_linear_id(); }
  range<1> get_group_range() const noexcept { return get_group_linear_range(); }
  range<1> get_local_range() const noexcept { return get_local_linear_range(); }
  range<1> get_max_local_range() const noexcept { return detail::hardware::warp_size; }
  bool leader() const noexcept { return get_local_linear_id() == 0; }

  // From DPC++, before SYCL 2020 had group functions.
  void barrier(access::fence_space = {}) const noexcept { detail::hardware::warp_barrier(); }
  template <class T> T shuffle(T x, id_type from) const { return detail::hardware::shuffle(x, from); }
  template <class T> T shuffle_up(T x, linear_id_type delta) const { return detail::hardware::shuffle_up(x, delta); }
  template <class T> T shuffle_down(T x, linear_id_type delta) const {
    return detail::hardware::shuffle_down(x, delta);
  }
  template <class T> T shuffle_xor(T x, id_type mask) const { return detail::hardware::shuffle_xor(x, mask); }

  friend bool operator==(const sub_group &, const sub_group &) noexcept { return true; }
  friend bool operator!=(const sub_group &, const sub_group &) noexcept { return false; }
};

template <class T> struct is_group : std::false_type {};
template <int Dims> struct is_group<group<Dims>> : std::true_type {};
template <> struct is_group<sub_group> : std::true_type {};
template <class T> inline constexpr bool is_group_v = is_group<T>::value;

namespace detail {
template <class Group> using if_group = only_if<is_group_v<Group>>;
template <class Group> inline constexpr bool is_warp = std::is_same_v<Group, sub_group>;
} // namespace detail

template <class Group, detail::if_group<Group> = 0> void group_barrier(Group, memory_scope scope = Group::fence_scope) {
  if (scope > memory_scope::work_group) atomic_fence(memory_order::acq_rel, scope);
  detail::is_warp<Group> ? detail::hardware::warp_barrier() : detail::hardware::block_barrier();
}

} // namespace sycl
