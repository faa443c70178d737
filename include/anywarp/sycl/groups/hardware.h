// What groups are built from: a thread's registers, barriers, shuffles, votes and local memory.
// The host pass only has to parse the code that uses them.
#pragma once

#ifdef __SYCL_DEVICE_ONLY__
#define __ANYWARP_ON_DEVICE(...) (__VA_ARGS__)
#else
#define __ANYWARP_ON_DEVICE(...) (__builtin_trap(), 0)
#endif

namespace sycl::detail::hardware {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned max_threads = 1024;

// Axis 0 is x, which is SYCL's last dimension.
#define __ANYWARP_REGISTER(name, special)                                           \
  inline unsigned name(int axis) {                                                  \
    return __ANYWARP_ON_DEVICE(axis == 0   ? __nvvm_read_ptx_sreg_##special##_x()   \
                               : axis == 1 ? __nvvm_read_ptx_sreg_##special##_y()   \
                                           : __nvvm_read_ptx_sreg_##special##_z()); \
  }
__ANYWARP_REGISTER(thread, tid)
__ANYWARP_REGISTER(threads, ntid)
__ANYWARP_REGISTER(block, ctaid)
__ANYWARP_REGISTER(blocks, nctaid)
#undef __ANYWARP_REGISTER

inline unsigned rank() { return (thread(2) * threads(1) + thread(1)) * threads(0) + thread(0); }
inline unsigned block_size() { return threads(0) * threads(1) * threads(2); }
inline unsigned lane() { return rank() % warp_size; }
inline unsigned warp() { return rank() / warp_size; }
inline unsigned warps() { return (block_size() + warp_size - 1) / warp_size; }

// The size of this warp. Kernels are compiled for their block's shape, so it is mostly a constant.
inline unsigned lanes() {
  return warp() + 1 < warps() || block_size() % warp_size == 0 ? warp_size : block_size() % warp_size;
}

// Lanes that a short warp lacks count as having exited, so a full mask suits every warp.
inline void block_barrier() { __ANYWARP_ON_DEVICE(__syncthreads()); }
inline void warp_barrier() { __ANYWARP_ON_DEVICE(__nvvm_bar_warp_sync(~0u)); }
inline bool any_in_block(bool vote) { return __ANYWARP_ON_DEVICE(__nvvm_bar0_or(vote)); }
inline bool any_in_warp(bool vote) { return __ANYWARP_ON_DEVICE(__nvvm_vote_any_sync(~0u, vote)); }
inline unsigned ballot(bool vote) { return __ANYWARP_ON_DEVICE(__nvvm_vote_ballot_sync(~0u, vote)); }

#define __ANYWARP_SHUFFLE(name, mode, bound)                                                \
  template <class T> T name(T value, unsigned operand) {                                    \
    int words[(sizeof(T) + 3) / 4] = {};                                                    \
    __builtin_memcpy(words, (const void *)&value, sizeof value);                            \
    _Pragma("unroll") for (int &word : words)                                               \
      word = __ANYWARP_ON_DEVICE(__nvvm_shfl_sync_##mode##_i32(~0u, word, operand, bound)); \
    __builtin_memcpy((void *)&value, words, sizeof value);                                  \
    return value;                                                                           \
  }
__ANYWARP_SHUFFLE(shuffle, idx, 31)
__ANYWARP_SHUFFLE(shuffle_up, up, 0)
__ANYWARP_SHUFFLE(shuffle_down, down, 31)
__ANYWARP_SHUFFLE(shuffle_xor, bfly, 31)
#undef __ANYWARP_SHUFFLE

// Local memory for one T from each warp. All collectives on types of one size share it.
template <std::size_t Bytes, std::size_t Alignment> void *warp_slots() {
  alignas(Alignment) static __ANYWARP_SYCL_LOCAL char slots[Bytes * (max_threads / warp_size)]
      __attribute__((__loader_uninitialized__));
  return (char *)slots;
}

// Shows the whole block the values of those threads that `give` one, each in its `slot`, until the next call.
template <class T> const T *publish(const T &value, bool give, unsigned slot) {
  T *slots = static_cast<T *>(warp_slots<sizeof(T), alignof(T)>());
  block_barrier();
  if (give) ::new (slots + slot) T(value);
  block_barrier();
  return slots;
}

} // namespace sycl::detail::hardware
