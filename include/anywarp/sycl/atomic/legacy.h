// The atomic class of SYCL 1.2.1, and its free functions.
#pragma once

namespace sycl {

template <class T, access::address_space Space = access::address_space::global_space>
class atomic
    : public atomic_ref<T, memory_order::relaxed,
                        Space == access::address_space::local_space ? memory_scope::work_group : memory_scope::device,
                        Space> {
public:
  template <class U, access::decorated Decorated>
  atomic(multi_ptr<U, Space, Decorated> pointer) : atomic::atomic_ref(*(T *)pointer.get()) {}
};

#define __ANYWARP_FREE(name)                                              \
  template <class T, access::address_space Space, class... Arguments>     \
  auto atomic_##name(atomic<T, Space> object, Arguments &&...arguments) { \
    return object.name(arguments...);                                     \
  }
__ANYWARP_FREE(load) __ANYWARP_FREE(store) __ANYWARP_FREE(exchange) __ANYWARP_FREE(compare_exchange_strong)
__ANYWARP_FREE(fetch_add) __ANYWARP_FREE(fetch_sub) __ANYWARP_FREE(fetch_min) __ANYWARP_FREE(fetch_max)
__ANYWARP_FREE(fetch_and) __ANYWARP_FREE(fetch_or) __ANYWARP_FREE(fetch_xor)
#undef __ANYWARP_FREE

} // namespace sycl
