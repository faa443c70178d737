// group and sub_group, their barriers and copies, and the scopes of hierarchical kernels.
#pragma once

namespace sycl {

template <int Dims = 1> class nd_item;

// A copy is made at once. Waiting makes every work-item's share of it visible.
class device_event {
public:
  void wait() noexcept { detail::hardware::block_barrier(); }
};

namespace detail {

namespace bases {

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

} // namespace bases

template <class Index, unsigned (*Register)(int)> Index read_axes() {
  return index_of<Index>([](int dimension) { return Register(Index::dimensions - 1 - dimension); });
}

// Markers, by which the compiler tells what a hierarchical kernel's group does once from what each work-item does.
namespace scopes {
#ifdef __SYCL_DEVICE_ONLY__
void group() __asm__("anywarp.sycl.group");
void begin_items() __asm__("anywarp.sycl.begin_items");
void end_items() __asm__("anywarp.sycl.end_items");
void keep_private(void *variable) __asm__("anywarp.sycl.private");
#else
inline void group() {}
inline void begin_items() {}
inline void end_items() {}
inline void keep_private(void *) {}
#endif
} // namespace scopes

} // namespace detail

// Holds its place by value, since the groups of a hierarchical kernel all lie along x.
template <int Dims> class group : public detail::work_group_operations {
  id<Dims> place;
  range<Dims> groups, local;

  constexpr group(const id<Dims> &place, const range<Dims> &groups, const range<Dims> &local)
      : place(place), groups(groups), local(local) {}
  friend struct detail::items;
  friend class nd_item<Dims>;

  // These two are apart from their callers so that their variables start to live after the marker.
  template <class Body> void visit(const Body &body) const {
    body(detail::as_lvalue(item_at(get_local_id(), get_local_id(), local)));
  }
  template <class Body> void visit(const range<Dims> &logical, const Body &body) const {
    constexpr int y = Dims > 2, x = Dims - 1;
    const id<Dims> own = get_local_id();
    for (std::size_t k = Dims > 2 ? own[0] : 0; k < (Dims > 2 ? logical[0] : 1); k += local[0])
      for (std::size_t j = Dims > 1 ? own[y] : 0; j < (Dims > 1 ? logical[y] : 1); j += local[y])
        for (std::size_t i = own[x]; i < logical[x]; i += local[x]) {
          auto at = detail::index_of<id<Dims>>([&](int d) { return d == x ? i : d == y ? j : k; });
          body(detail::as_lvalue(item_at(own, at, logical)));
        }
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

  id<Dims> get_local_id() const noexcept { return detail::read_axes<id<Dims>, detail::hardware::thread>(); }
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
    detail::scopes::begin_items(), visit(body), detail::scopes::end_items();
  }
  template <class Body> void parallel_for_work_item(range<Dims> logical, const Body &body) const {
    detail::scopes::begin_items(), visit(logical, body), detail::scopes::end_items();
  }

  friend bool operator==(const group &a, const group &b) noexcept {
    return a.place == b.place && a.groups == b.groups && a.local == b.local;
  }
  friend bool operator!=(const group &a, const group &b) noexcept { return !(a == b); }
};

template <class T, int Dims = 1> class private_memory {
  T value;

public:
  private_memory(const group<Dims> &) { detail::scopes::keep_private(this); }
  T &operator()(const h_item<Dims> &) { return value; }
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
