// multi_ptr. Kernels use generic pointers, whose address space the compiler infers, so it is a plain pointer.
#pragma once

namespace sycl {

using addrspace = access::address_space;
inline constexpr addrspace addrspace_global = addrspace::global_space;
inline constexpr addrspace addrspace_local = addrspace::local_space;
inline constexpr addrspace addrspace_private = addrspace::private_space;
inline constexpr addrspace addrspace_generic = addrspace::generic_space;

template <class T> struct remove_decoration {
  using type = T;
};
template <class T> using remove_decoration_t = typename remove_decoration<T>::type;

namespace detail {
constexpr addrspace space_of(target where) {
  return where == target::local             ? addrspace_local
         : where == target::constant_buffer ? addrspace::constant_space
                                            : addrspace_global;
}
} // namespace detail

template <class T, addrspace Space, access::decorated Decorated = access::decorated::legacy> class multi_ptr {
  T *address = nullptr;

  static constexpr bool is_legacy = Decorated == access::decorated::legacy;
  template <class U, addrspace From>
  static constexpr bool is_implicit = std::is_convertible_v<U *, T *> && (From == Space || Space == addrspace_generic);
  template <class U, addrspace From>
  static constexpr bool is_explicit = !is_implicit<U, From> && (From == Space || From == addrspace_generic) &&
                                      (std::is_convertible_v<U *, T *> || std::is_void_v<U>);

public:
  static constexpr bool is_decorated = Decorated == access::decorated::yes;
  static constexpr addrspace address_space = Space;
  using value_type = T;
  using element_type = T;
  using pointer = T *;
  using reference = std::add_lvalue_reference_t<T>;
  using pointer_t = pointer;
  using const_pointer_t = const T *;
  using reference_t = reference;
  using const_reference_t = std::add_lvalue_reference_t<const T>;
  using iterator_category = std::random_access_iterator_tag;
  using difference_type = std::ptrdiff_t;

  multi_ptr() = default;
  multi_ptr(std::nullptr_t) {}
  template <bool Legacy = is_legacy, detail::only_if<Legacy> = 0> multi_ptr(T *address) : address(address) {}
  template <bool Legacy = is_legacy, detail::only_if<!Legacy> = 0> explicit multi_ptr(T *address) : address(address) {}

  template <class U, addrspace From, access::decorated Other, detail::only_if<is_implicit<U, From>> = 0>
  multi_ptr(const multi_ptr<U, From, Other> &other) : address(other.get()) {}
  template <class U, addrspace From, access::decorated Other, detail::only_if<is_explicit<U, From>> = 0>
  explicit multi_ptr(const multi_ptr<U, From, Other> &other) : address(static_cast<T *>(other.get())) {}

  template <class U, int Dims, access_mode Mode, target Target, access::placeholder IsPlaceholder,
            detail::only_if<is_implicit<std::remove_const_t<U>, detail::space_of(Target)>> = 0>
  multi_ptr(const accessor<U, Dims, Mode, Target, IsPlaceholder> &source)
      : address(const_cast<std::remove_const_t<U> *>(source.get_pointer().get())) {}
  template <class U, int Dims, detail::only_if<is_implicit<U, addrspace_local>> = 0>
  multi_ptr(const local_accessor<U, Dims> &source) : address(source.data_pointer()) {}

  T *get() const { return address; }
  T *get_raw() const { return address; }
  T *get_decorated() const { return address; }
  operator T *() const { return address; }
  T *operator->() const { return address; }
  reference operator*() const { return *address; }
  template <class Index> reference operator[](const Index &index) const { return address[index]; }
  void prefetch(std::size_t) const {}

  friend multi_ptr &operator+=(multi_ptr &self, difference_type step) { return self.address += step, self; }
  friend multi_ptr &operator-=(multi_ptr &self, difference_type step) { return self += -step; }
  friend multi_ptr &operator++(multi_ptr &self) { return self += 1; }
  friend multi_ptr &operator--(multi_ptr &self) { return self -= 1; }
  friend multi_ptr operator++(multi_ptr &self, int) { return multi_ptr(self.address++); }
  friend multi_ptr operator--(multi_ptr &self, int) { return multi_ptr(self.address--); }

  // Templates, to be chosen over the operators of the pointer that it converts to.
  template <class Step, detail::only_if<std::is_convertible_v<Step, difference_type>> = 0>
  friend multi_ptr operator+(multi_ptr self, const Step &step) {
    return self += step;
  }
  template <class Step, detail::only_if<std::is_convertible_v<Step, difference_type>> = 0>
  friend multi_ptr operator-(multi_ptr self, const Step &step) {
    return self -= step;
  }

  // Two of them compare as pointers, which have no order with nullptr.
#define __ANYWARP_ORDER(op)                                                                         \
  friend bool operator op(const multi_ptr &a, std::nullptr_t) { return a.address op (T *)nullptr; } \
  friend bool operator op(std::nullptr_t, const multi_ptr &b) { return (T *)nullptr op b.address; }
  __ANYWARP_ORDER(<) __ANYWARP_ORDER(>) __ANYWARP_ORDER(<=) __ANYWARP_ORDER(>=)
#undef __ANYWARP_ORDER
};

template <class T, int Dims, access_mode Mode, target Target, access::placeholder IsPlaceholder>
multi_ptr(accessor<T, Dims, Mode, Target, IsPlaceholder>)
    -> multi_ptr<std::conditional_t<Mode == access_mode::read, const T, T>, detail::space_of(Target),
                 access::decorated::no>;
template <class T, int Dims> multi_ptr(local_accessor<T, Dims>) -> multi_ptr<T, addrspace_local, access::decorated::no>;

#define __ANYWARP_POINTERS(space)                                                     \
  template <class T, access::decorated Decorated = access::decorated::legacy>         \
  using space##_ptr = multi_ptr<T, addrspace::space##_space, Decorated>;              \
  template <class T> using raw_##space##_ptr = space##_ptr<T, access::decorated::no>; \
  template <class T> using decorated_##space##_ptr = space##_ptr<T, access::decorated::yes>;
__ANYWARP_POINTERS(global)
__ANYWARP_POINTERS(local)
__ANYWARP_POINTERS(constant)
__ANYWARP_POINTERS(private)
__ANYWARP_POINTERS(generic)
#undef __ANYWARP_POINTERS

template <class T, addrspace Space, access::decorated Decorated = access::decorated::legacy>
multi_ptr<T, Space, Decorated> make_ptr(T *address) {
  return multi_ptr<T, Space, Decorated>(address);
}

// Null where local memory is taken for another space, or the reverse. Only that border exists on every device.
template <addrspace Space, access::decorated Decorated, class T>
multi_ptr<T, Space, Decorated> address_space_cast(T *address) {
#ifdef __SYCL_DEVICE_ONLY__
  if constexpr (Space != addrspace_generic)
    if (__nvvm_isspacep_shared((const void *)address) != (Space == addrspace_local)) return nullptr;
#endif
  return multi_ptr<T, Space, Decorated>(address);
}

} // namespace sycl
