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

inline constexpr std::uint64_t most_items = id_word(-1) / 2;

// A body is the one argument of a kernel. Only the device pass looks into its call operator.
#ifdef __SYCL_DEVICE_ONLY__
template <class Name, class Body> __ANYWARP_SYCL_MARK("kernel", 0) void run(const Body &body) { body(); }

// This makes clang emit `run`, which the compiler then turns into the kernel.
template <class Name, class Body> struct entry_name;
template <class Name, class Body> [[clang::sycl_kernel_entry_point(entry_name<Name, Body>)]] void enter(Body body) {
  run<Name>(body);
}
template <class Name, class Body> const void *stub() { return reinterpret_cast<const void *>(&enter<Name, Body>); }
#else
template <class Name, class Body>
using id_of = std::conditional_t<std::is_same_v<Name, unnamed>, typename Body::named_by, Name>;

// The compiler registers this stub, with the kernel's id. Only the body makes clang define that id.
template <class Name, class Body>
__attribute__((__used__)) __ANYWARP_SYCL_MARK("kernel", &type_key<id_of<Name, Body>>) void run(const Body &) {
  static_cast<void>(&type_key<id_of<Name, Body>>);
}
template <class Name, class Body> const void *stub() { return reinterpret_cast<const void *>(&run<Name, Body>); }
#endif

// What stands for a functor that has no name: the program's own type.
template <class Functor, class = void> struct origin_of {
  using type = Functor;
};
template <class Functor>
struct origin_of<Functor, std::void_t<typename Functor::anywarp_wraps>> : origin_of<typename Functor::anywarp_wraps> {};

template <int D, class Functor> struct range_body {
  using named_by = typename origin_of<Functor>::type;
  // Along y and z. The runtime sets these when it cuts a launch into several.
  std::uint32_t first_block[2];
  id_word size[D];
  Functor functor;

  __ANYWARP_SYCL_INLINE void operator()() const {
    id<D> index;
    range<D> whole;
    bool is_inside = place<0>(index, whole, 0);
    if constexpr (D > 1) is_inside &= place<1>(index, whole, first_block[0]);
    if constexpr (D > 2) is_inside &= place<2>(index, whole, first_block[1]);
    if (!is_inside) return;
    if constexpr (std::is_invocable_v<const Functor &, item<D, true> &>)
      functor(as_lvalue(items::make_item<D>(index, whole, id<D>())));
    else if constexpr (std::is_invocable_v<const Functor &, id<D> &>) functor(index);
    else functor(as_lvalue(items::make_item<D>(index, whole)));
  }

  template <int Axis> __ANYWARP_SYCL_INLINE bool place(id<D> &index, range<D> &whole, id_word first) const {
    id_word at = (first + hardware::block(Axis)) * hardware::threads(Axis) + hardware::thread(Axis);
    index[D - 1 - Axis] = at, whole[D - 1 - Axis] = size[D - 1 - Axis];
    return at < size[D - 1 - Axis];
  }
};

template <int D, class Functor> struct nd_range_body {
  using named_by = typename origin_of<Functor>::type;
  Functor functor;
  __ANYWARP_SYCL_INLINE void operator()() const { functor(as_lvalue(items::this_nd_item<D>())); }
};

template <class Functor> struct task_body {
  using named_by = typename origin_of<Functor>::type;
  Functor functor;
  __ANYWARP_SYCL_INLINE void operator()() const {
    if (hardware::rank() == 0) functor();
  }
};

template <int D, class Functor> struct hierarchical_body {
  using named_by = typename origin_of<Functor>::type;
  range<D> groups;
  Functor functor;

  __ANYWARP_SYCL_INLINE void operator()() const {
    scopes::group();
    auto local = read_axes<range<D>, hardware::threads>();
    functor(as_lvalue(items::make_hierarchical_group<D>(delinearise(hardware::block(0), groups), groups, local)));
  }
};

template <int D, class Functor> struct with_offset {
  using anywarp_wraps = Functor;
  id<D> offset;
  Functor functor;
  __ANYWARP_SYCL_INLINE void operator()(item<D, true> at) const {
    functor(as_lvalue(items::make_item<D>(at.get_id() + offset, at.get_range(), offset)));
  }
};

template <class Functor> struct with_constants {
  using anywarp_wraps = Functor;
  kernel_handler constants;
  Functor functor;
  template <class... Index> __ANYWARP_SYCL_INLINE void operator()(Index... index) const {
    functor(index..., constants);
  }
};

template <int D> runtime::space space_of(runtime::form kind, const range<D> &global, const range<D> &local) {
  runtime::space space{kind, D, most_items, {}, {}};
  for (int index = 0; index < D; ++index) space.global[index] = global[index], space.local[index] = local[index];
  return space;
}

} // namespace detail
} // namespace sycl
