// Address spaces, fences, and loads and stores with cache hints.
#pragma once

#define __ANYWARP_SPACE(Name, name, ptx_name, number)                                           \
  static __ANYWARP_DEVICE __attribute__((__const__)) unsigned __is##Name(const void *pointer) { \
    return __nvvm_isspacep_##ptx_name(pointer);                                                 \
  }                                                                                             \
  static __ANYWARP_DEVICE size_t __cvta_generic_to_##name(const void *pointer) {                \
    return (size_t)(const void __attribute__((address_space(number))) *)pointer;                \
  }                                                                                             \
  static __ANYWARP_DEVICE void *__cvta_##name##_to_generic(size_t address) {                    \
    return (void *)(void __attribute__((address_space(number))) *)address;                      \
  }
__ANYWARP_SPACE(Global, global, global, 1)
__ANYWARP_SPACE(Shared, shared, shared, 3)
__ANYWARP_SPACE(Constant, constant, const, 4)
__ANYWARP_SPACE(Local, local, local, 5)
#undef __ANYWARP_SPACE

// CUTLASS and FlashAttention declare this themselves.
extern "C" __ANYWARP_DEVICE unsigned __nvvm_get_smem_pointer(void *pointer) { return __cvta_generic_to_shared(pointer); }

static __ANYWARP_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
static __ANYWARP_DEVICE void __threadfence() { __nvvm_membar_gl(); }
static __ANYWARP_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }

// libcu++ attaches a cache policy to a pointer with this. The policy is only a hint.
static __ANYWARP_DEVICE void *__nv_associate_access_property(const void *pointer, unsigned long long) {
  return (void *)pointer;
}

namespace __anywarp {

template <class _T> struct identity { typedef _T type; };
// A parameter of this type converts to _T without taking part in deducing it.
template <class _T> using converted = typename identity<_T>::type;

template <class _T> struct one_access {
  static constexpr size_t bytes = sizeof(_T);
  static_assert(bytes <= 16 && (bytes & (bytes - 1)) == 0, "cache hints need a type of 1, 2, 4, 8 or 16 bytes");
};

template <class _T, class _Bits> __ANYWARP_DEVICE _T from_bits(_Bits bits) {
  _T value;
  __builtin_memcpy((void *)&value, &bits, sizeof value);
  return value;
}
template <class _Bits, class _T> __ANYWARP_DEVICE _Bits to_bits(const _T &value) {
  _Bits bits = {};
  __builtin_memcpy(&bits, (const void *)&value, sizeof value);
  return bits;
}

} // namespace __anywarp

// A read of data that stays constant for the whole kernel.
template <class _T> __ANYWARP_DEVICE _T __ldg(const _T *pointer) {
  typedef unsigned words2 __attribute__((ext_vector_type(2)));
  typedef unsigned words4 __attribute__((ext_vector_type(4)));
  using __anywarp::from_bits;
  constexpr size_t bytes = sizeof(_T) == alignof(_T) ? sizeof(_T) : 0;
  if constexpr (__is_same(_T, float)) return __nvvm_ldg_f(pointer);
  else if constexpr (__is_same(_T, double)) return __nvvm_ldg_d(pointer);
  else if constexpr (bytes == 1) return from_bits<_T>(__nvvm_ldg_uc((const unsigned char *)pointer));
  else if constexpr (bytes == 2) return from_bits<_T>(__nvvm_ldg_us((const unsigned short *)pointer));
  else if constexpr (bytes == 4) return from_bits<_T>(__nvvm_ldg_ui((const unsigned *)pointer));
  else if constexpr (bytes == 8 && !__is_class(_T)) return from_bits<_T>(__nvvm_ldg_ul((const unsigned long *)pointer));
  else if constexpr (bytes == 8) return from_bits<_T>(__nvvm_ldg_ui2((const words2 *)pointer));
  else if constexpr (bytes == 16) return from_bits<_T>(__nvvm_ldg_ui4((const words4 *)pointer));
  else return *pointer;
}

#define __ANYWARP_LOAD_AS(bits, instruction, ...)                          \
  {                                                                        \
    bits b;                                                                \
    __asm__ volatile(instruction : __VA_ARGS__ : "l"(pointer) : "memory"); \
    return __anywarp::from_bits<_T>(b);                                    \
  }
#define __ANYWARP_LOAD(hint)                                                                                       \
  template <class _T> __ANYWARP_DEVICE _T __ld##hint(const _T *pointer) {                                          \
    constexpr size_t bytes = __anywarp::one_access<_T>::bytes;                                                     \
    if constexpr (bytes == 1) __ANYWARP_LOAD_AS(unsigned, "ld.global." #hint ".u8 %0, [%1];", "=r"(b))             \
    else if constexpr (bytes == 2) __ANYWARP_LOAD_AS(unsigned short, "ld.global." #hint ".u16 %0, [%1];", "=h"(b)) \
    else if constexpr (bytes == 4) __ANYWARP_LOAD_AS(unsigned, "ld.global." #hint ".u32 %0, [%1];", "=r"(b))       \
    else if constexpr (bytes == 8) __ANYWARP_LOAD_AS(unsigned long, "ld.global." #hint ".u64 %0, [%1];", "=l"(b))  \
    else __ANYWARP_LOAD_AS(uint4, "ld.global." #hint ".v4.u32 {%0, %1, %2, %3}, [%4];",                            \
                           "=r"(b.x), "=r"(b.y), "=r"(b.z), "=r"(b.w))                                             \
  }
__ANYWARP_LOAD(ca)
__ANYWARP_LOAD(cg)
__ANYWARP_LOAD(cs)
__ANYWARP_LOAD(lu)
__ANYWARP_LOAD(cv)
#undef __ANYWARP_LOAD
#undef __ANYWARP_LOAD_AS

#define __ANYWARP_STORE_AS(bits, instruction, ...)                          \
  {                                                                         \
    bits b = __anywarp::to_bits<bits>(value);                               \
    __asm__ volatile(instruction : : "l"(pointer), __VA_ARGS__ : "memory"); \
  }
#define __ANYWARP_STORE(hint)                                                                                      \
  template <class _T> __ANYWARP_DEVICE void __st##hint(_T *pointer, __anywarp::converted<_T> value) {              \
    constexpr size_t bytes = __anywarp::one_access<_T>::bytes;                                                     \
    if constexpr (bytes == 1) __ANYWARP_STORE_AS(unsigned, "st.global." #hint ".u8 [%0], %1;", "r"(b))             \
    else if constexpr (bytes == 2) __ANYWARP_STORE_AS(unsigned short, "st.global." #hint ".u16 [%0], %1;", "h"(b)) \
    else if constexpr (bytes == 4) __ANYWARP_STORE_AS(unsigned, "st.global." #hint ".u32 [%0], %1;", "r"(b))       \
    else if constexpr (bytes == 8) __ANYWARP_STORE_AS(unsigned long, "st.global." #hint ".u64 [%0], %1;", "l"(b))  \
    else __ANYWARP_STORE_AS(uint4, "st.global." #hint ".v4.u32 [%0], {%1, %2, %3, %4};",                           \
                            "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w))                                                \
  }
__ANYWARP_STORE(wb)
__ANYWARP_STORE(cg)
__ANYWARP_STORE(cs)
__ANYWARP_STORE(wt)
#undef __ANYWARP_STORE
#undef __ANYWARP_STORE_AS
