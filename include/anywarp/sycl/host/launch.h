// The kernels that run a program's functors.
#pragma once

namespace sycl {

template <class T> struct is_device_copyable : std::is_trivially_copyable<T> {};
template <class T> inline constexpr bool is_device_copyable_v = is_device_copyable<T>::value;
template <class T> struct is_device_copyable<const T> : is_device_copyable<T> {};
template <class T> struct is_device_copyable<std::optional<T>> : is_device_copyable<T> {};
template <class T, std::size_t N>
struct is_device_copyable<std::array<T, N>> : std::bool_constant<N == 0 || is_device_copyable_v<T>> {};
template <class A, class B>
struct is_device_copyable<std::pair<A, B>> : std::conjunction<is_device_copyable<A>, is_device_copyable<B>> {};
template <class... T> struct is_device_copyable<std::tuple<T...>> : std::conjunction<is_device_copyable<T>...> {};
template <class... T> struct is_device_copyable<std::variant<T...>> : std::conjunction<is_device_copyable<T>...> {};
#define SYCL_DEVICE_COPYABLE 1

namespace detail {

#ifdef __SYCL_ID_QUERIES_FIT_IN_INT__
using launch_index = std::uint32_t;
inline constexpr std::uint64_t most_items = INT_MAX;
#else
using launch_index = std::size_t;
inline constexpr std::uint64_t most_items = LLONG_MAX;
#endif

// A body is the one argument of a kernel. Only the device pass looks into its call operator.
#ifdef __SYCL_DEVICE_ONLY__
template <class Name, class Body> __attribute__((__annotate__("anywarp.sycl.kernel"))) void run(const Body &body) { body(); }

// This makes clang emit `run`, which the compiler then turns into the kernel.
template <class Name, class Body> struct entry_name;
template <class Name, class Body> [[clang::sycl_kernel_entry_point(entry_name<Name, Body>)]] void enter(Body body) {
  run<Name>(body);
}
template <class Name, class Body> const void *stub() { return reinterpret_cast<const void *>(&enter<Name, Body>); }

// `block` is the first block of this launch, along the axis.
template <int Axis> __ANYWARP_SYCL_INLINE launch_index thread_along(launch_index block = 0) {
#define __ANYWARP_ALONG(axis)                                                                       \
  (block + unsigned(__nvvm_read_ptx_sreg_ctaid_##axis())) * unsigned(__nvvm_read_ptx_sreg_ntid_##axis()) + \
      unsigned(__nvvm_read_ptx_sreg_tid_##axis())
  if constexpr (Axis == 0) return __ANYWARP_ALONG(x);
  else if constexpr (Axis == 1) return __ANYWARP_ALONG(y);
  else return __ANYWARP_ALONG(z);
#undef __ANYWARP_ALONG
}
__ANYWARP_SYCL_INLINE unsigned block_index() { return __nvvm_read_ptx_sreg_ctaid_x(); }
__ANYWARP_SYCL_INLINE bool is_first_thread() {
  return (__nvvm_read_ptx_sreg_tid_x() | __nvvm_read_ptx_sreg_tid_y() | __nvvm_read_ptx_sreg_tid_z()) == 0;
}
#else
template <class Name, class Body>
__attribute__((__used__, __annotate__("anywarp.sycl.kernel", &type_key<std::conditional_t<std::is_same_v<Name, unnamed>, typename Body::named_by, Name>>)))
void run(const Body &) {}
template <class Name, class Body> const void *stub() { return reinterpret_cast<const void *>(&run<Name, Body>); }

template <int Axis> launch_index thread_along(launch_index block = 0);
unsigned block_index();
bool is_first_thread();
#endif

// What stands for a functor that has no name: the program's own type.
template <class Functor, class = void> struct origin_of {
  using type = Functor;
};
template <class Functor> struct origin_of<Functor, std::void_t<typename Functor::anywarp_wraps>> : origin_of<typename Functor::anywarp_wraps> {};

template <int D, class Functor> struct range_body {
  using named_by = typename origin_of<Functor>::type;
  // Along y and z. The runtime sets these when it cuts a launch into several.
  std::uint32_t first_block[2];
  launch_index size[D];
  Functor functor;

  __ANYWARP_SYCL_INLINE void operator()() const {
    id<D> index;
    range<D> whole;
    bool is_inside = place<0>(index, whole, 0);
    if constexpr (D > 1) is_inside &= place<1>(index, whole, first_block[0]);
    if constexpr (D > 2) is_inside &= place<2>(index, whole, first_block[1]);
    if (!is_inside) return;
    if constexpr (std::is_invocable_v<const Functor &, item<D, true>>) functor(items::make_item<D>(index, whole, id<D>()));
    else functor(items::make_item<D>(index, whole));
  }

  template <int Axis> __ANYWARP_SYCL_INLINE bool place(id<D> &index, range<D> &whole, launch_index block) const {
    launch_index at = thread_along<Axis>(block);
    index[D - 1 - Axis] = at, whole[D - 1 - Axis] = size[D - 1 - Axis];
    return at < size[D - 1 - Axis];
  }
};

template <int D, class Functor> struct nd_range_body {
  using named_by = typename origin_of<Functor>::type;
  Functor functor;
  __ANYWARP_SYCL_INLINE void operator()() const { functor(items::this_nd_item<D>()); }
};

template <class Functor> struct task_body {
  using named_by = typename origin_of<Functor>::type;
  Functor functor;
  __ANYWARP_SYCL_INLINE void operator()() const {
    if (is_first_thread()) functor();
  }
};

template <int D, class Functor> struct hierarchical_body {
  using named_by = typename origin_of<Functor>::type;
  range<D> groups, local;
  Functor functor;

  __ANYWARP_SYCL_INLINE void operator()() const {
    id<D> index;
    std::size_t rest = block_index();
    for (int at = D - 1; at > 0; rest /= groups[at--]) index[at] = rest % groups[at];
    index[0] = rest;
    if (is_first_thread()) functor(items::make_hierarchical_group<D>(index, groups, local));
  }
};

template <int D, class Functor> struct with_offset {
  using anywarp_wraps = Functor;
  id<D> offset;
  Functor functor;
  __ANYWARP_SYCL_INLINE void operator()(item<D, true> at) const {
    functor(items::make_item<D>(at.get_id() + offset, at.get_range(), offset));
  }
};

template <class Functor> struct with_constants {
  using anywarp_wraps = Functor;
  kernel_handler constants;
  Functor functor;
  template <class... Index> __ANYWARP_SYCL_INLINE void operator()(Index... index) const { functor(index..., constants); }
};

template <int D> runtime::space space_of(runtime::form kind, const range<D> &global, const range<D> &local) {
  runtime::space space{kind, D, most_items, {}, {}};
  for (int index = 0; index < D; ++index) space.global[index] = global[index], space.local[index] = local[index];
  return space;
}

} // namespace detail
} // namespace sycl
