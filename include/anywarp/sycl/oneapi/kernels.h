// The small oneAPI extensions for kernels.
#pragma once

#define SYCL_EXT_ONEAPI_BFLOAT16 1
#define SYCL_EXT_ONEAPI_BFLOAT16_MATH_FUNCTIONS 1
#define SYCL_EXT_ONEAPI_DOT_ACCUMULATE 1
#define SYCL_EXT_ONEAPI_FREE_FUNCTION_QUERIES 1
#define SYCL_EXT_ONEAPI_LOCAL_MEMORY 1
#define SYCL_EXT_ONEAPI_NATIVE_MATH 1

namespace sycl {
namespace detail {

#ifdef __SYCL_DEVICE_ONLY__
// The compiler replaces each call by a variable of its own.
void *local_memory(std::size_t bytes, std::size_t alignment) __asm__("anywarp.sycl.local_memory");
#else
inline void *local_memory(std::size_t, std::size_t) { __builtin_trap(); }
#endif

// A default argument is evaluated in the caller, so each place that converts a group to this has its own memory.
template <class T> struct local_memory_site {
  T *address;
  template <int Dims>
  local_memory_site(const group<Dims> &, void *address = local_memory(sizeof(T), alignof(T)))
      : address(static_cast<T *>(address)) {}
};

} // namespace detail

namespace ext::oneapi {

using sycl::bit_and, sycl::bit_or, sycl::bit_xor, sycl::maximum, sycl::minimum, sycl::multiplies, sycl::plus;
using sycl::atomic_fence, sycl::atomic_ref, sycl::memory_order, sycl::memory_scope, sycl::sub_group;

template <class T, class = void>
local_ptr<T> group_local_memory_for_overwrite(sycl::detail::local_memory_site<T> site) {
  return site.address;
}

template <class T, class... Arguments>
local_ptr<T> group_local_memory(sycl::detail::local_memory_site<T> site, Arguments &&...arguments) {
  if (sycl::detail::hardware::rank() == 0) ::new ((void *)site.address) T{std::forward<Arguments>(arguments)...};
  sycl::detail::hardware::block_barrier();
  return site.address;
}

namespace this_work_item {
template <int Dims> nd_item<Dims> get_nd_item() { return sycl::detail::items::this_nd_item<Dims>(); }
template <int Dims> group<Dims> get_work_group() { return get_nd_item<Dims>().get_group(); }
inline sub_group get_sub_group() { return {}; }
} // namespace this_work_item

// Adds the products of four pairs of bytes, which come as vecs or packed in words.
template <class A, class B> std::int32_t dot_acc(A a, B b, std::int32_t sum) {
  constexpr bool a_has_sign = std::is_signed_v<sycl::detail::element_of<A>>;
  constexpr bool b_has_sign = std::is_signed_v<sycl::detail::element_of<B>>;
#ifdef __SYCL_DEVICE_ONLY__
#define __ANYWARP_DOT(types) \
  __asm__("dp4a." types " %0, %1, %2, %0;" : "+r"(sum) : "r"(bit_cast<int>(a)), "r"(bit_cast<int>(b)))
  if constexpr (a_has_sign && b_has_sign) __ANYWARP_DOT("s32.s32");
  else if constexpr (a_has_sign) __ANYWARP_DOT("s32.u32");
  else if constexpr (b_has_sign) __ANYWARP_DOT("u32.s32");
  else __ANYWARP_DOT("u32.u32");
#undef __ANYWARP_DOT
#else
  auto x = bit_cast<std::conditional_t<a_has_sign, char4, uchar4>>(a);
  auto y = bit_cast<std::conditional_t<b_has_sign, char4, uchar4>>(b);
  for (int i = 0; i < 4; ++i) sum += x[i] * y[i];
#endif
  return sum;
}

namespace experimental {

template <int Dims> nd_item<Dims> this_nd_item() { return this_work_item::get_nd_item<Dims>(); }
template <int Dims> group<Dims> this_group() { return this_work_item::get_work_group<Dims>(); }
inline sub_group this_sub_group() { return {}; }

using ::printf;

// The functions for bfloat16.
using sycl::ceil, sycl::cos, sycl::exp, sycl::exp10, sycl::exp2, sycl::fabs, sycl::floor, sycl::fma, sycl::fmax;
using sycl::fmin, sycl::isnan, sycl::log, sycl::log10, sycl::log2, sycl::rint, sycl::rsqrt, sycl::sin, sycl::sqrt;
using sycl::trunc;

namespace native {
using sycl::native::exp2, sycl::native::tanh;
}

namespace cuda {
// The compiler finds for itself which loads may use the read-only cache.
template <class T> T ldg(const T *address) { return *address; }
} // namespace cuda

} // namespace experimental
} // namespace ext::oneapi
} // namespace sycl
