// Local accessors, which are parts of a kernel's dynamic shared memory.
#pragma once

namespace sycl {
namespace detail {

#ifdef __SYCL_DEVICE_ONLY__
alignas(64) extern __ANYWARP_SYCL_LOCAL char dynamic_local_memory[];
#endif

template <class T, int N> struct local_view {
  range<N> part;
  std::uint64_t identity = 0;
  std::uint32_t offset = 0;

  local_view() = default;
  local_view(range<N> part, handler &group) : part(part), identity(new_identity()) {
    // Programs read their arrays as vectors.
    constexpr std::size_t alignment = alignof(T) > 16 ? alignof(T) : 16;
    offset = runtime::ask<std::size_t>(runtime::__anywarpSyclReserveLocal, group_of(group), part.size() * sizeof(T),
                                       alignment);
  }

  __ANYWARP_SYCL_INLINE T *first() const {
#ifdef __SYCL_DEVICE_ONLY__
    return reinterpret_cast<T *>(static_cast<char *>(dynamic_local_memory) + offset);
#else
    return nullptr;
#endif
  }
  __ANYWARP_SYCL_INLINE const range<N> &whole() const { return part; }
};

namespace bases {
template <class T, int D, class Reference>
class local_elements : public elements<T, D, local_view<std::remove_const_t<T>, at_least_one(D)>, Reference> {
  using base = elements<T, D, local_view<std::remove_const_t<T>, at_least_one(D)>, Reference>;

public:
  template <access::decorated Decorated>
  using accessor_ptr = multi_ptr<T, access::address_space::local_space, Decorated>;

  local_elements() = default;
  template <int M = D, only_if<M == 0> = 0>
  local_elements(handler &group, const property_list & = {}) : base({1, group}) {}
  template <int M = D, only_if<M != 0> = 0>
  local_elements(range<at_least_one(D)> size, handler &group, const property_list & = {}) : base({size, group}) {}
  template <class U, only_if<std::is_same_v<const U, T>> = 0>
  __ANYWARP_SYCL_INLINE local_elements(const local_accessor<U, D> &other) : base(inside::of(other)) {}

  template <access::decorated Decorated> __ANYWARP_SYCL_INLINE accessor_ptr<Decorated> get_multi_ptr() const noexcept {
    return accessor_ptr<Decorated>(this->data_pointer());
  }
  __ANYWARP_SYCL_INLINE local_ptr<T> get_pointer() const noexcept { return local_ptr<T>(this->data_pointer()); }

  template <class Property> bool has_property() const noexcept { return false; }
  template <class Property> Property get_property() const { return property_list().get_property<Property>(); }
};
} // namespace bases

} // namespace detail

template <class T, int D>
class local_accessor : public detail::local_elements<T, D, T &>,
                       public detail::compared_by_identity<local_accessor<T, D>> {
  using base = detail::local_elements<T, D, T &>;

public:
  using base::base;
  __ANYWARP_SYCL_ACCESSOR_MEMBERS(local_accessor)
};

// SYCL 1.2.1's name for a local accessor.
template <class T, int D, access_mode Mode, access::placeholder IsPlaceholder>
class accessor<T, D, Mode, target::local, IsPlaceholder>
    : public detail::local_elements<T, D, detail::reference_in<T, Mode, access::address_space::local_space>>,
      public detail::compared_by_identity<accessor<T, D, Mode, target::local, IsPlaceholder>> {
  using base = detail::local_elements<T, D, detail::reference_in<T, Mode, access::address_space::local_space>>;

public:
  using base::base;
  __ANYWARP_SYCL_ACCESSOR_MEMBERS(accessor)
};

} // namespace sycl

#undef __ANYWARP_SYCL_ACCESSOR_MEMBERS

template <class T, int D> struct std::hash<sycl::local_accessor<T, D>> : sycl::detail::hash_of_identity {};
