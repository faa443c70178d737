// Barriers in shared memory at which arriving and waiting are separate steps.
#pragma once

#include <stdint.h>

typedef uint64_t __mbarrier_t;
typedef uint64_t __mbarrier_token_t;

#ifdef __CUDA__
#define __ANYWARP_SHARED(barrier) "r"(unsigned(__cvta_generic_to_shared(barrier)))

static __ANYWARP_ANYWHERE constexpr uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }

static __ANYWARP_DEVICE void __mbarrier_init(__mbarrier_t *barrier, uint32_t count) {
  __asm__ volatile("mbarrier.init.shared.b64 [%0], %1;" : : __ANYWARP_SHARED(barrier), "r"(count) : "memory");
}

static __ANYWARP_DEVICE void __mbarrier_inval(__mbarrier_t *barrier) {
  __asm__ volatile("mbarrier.inval.shared.b64 [%0];" : : __ANYWARP_SHARED(barrier) : "memory");
}

#define __ANYWARP_ARRIVAL(name, instruction)                                                                         \
  static __ANYWARP_DEVICE __mbarrier_token_t __mbarrier_##name(__mbarrier_t *barrier) {                              \
    __mbarrier_token_t token;                                                                                        \
    __asm__ volatile("mbarrier." instruction ".shared.b64 %0, [%1];" : "=l"(token) : __ANYWARP_SHARED(barrier)       \
                     : "memory");                                                                                    \
    return token;                                                                                                    \
  }
__ANYWARP_ARRIVAL(arrive, "arrive")
__ANYWARP_ARRIVAL(arrive_and_drop, "arrive_drop")
#undef __ANYWARP_ARRIVAL

// The `try` forms may pause before they answer, and ours never do.
#define __ANYWARP_TEST(suffix, modifier, type, constraint)                                                           \
  static __ANYWARP_DEVICE bool __mbarrier_test_wait##suffix(__mbarrier_t *barrier, type phase) {                     \
    unsigned is_over;                                                                                                \
    __asm__ volatile("{ .reg .pred p; mbarrier.test_wait" modifier ".shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }" \
                     : "=r"(is_over) : __ANYWARP_SHARED(barrier), constraint(phase) : "memory");                     \
    return is_over;                                                                                                  \
  }                                                                                                                  \
  static __ANYWARP_DEVICE bool __mbarrier_try_wait##suffix(__mbarrier_t *barrier, type phase, uint32_t) {            \
    return __mbarrier_test_wait##suffix(barrier, phase);                                                             \
  }
__ANYWARP_TEST(, "", __mbarrier_token_t, "l")
__ANYWARP_TEST(_parity, ".parity", uint32_t, "r")
#undef __ANYWARP_TEST

// The current phase also waits for this thread's asynchronous copies.
static __ANYWARP_DEVICE void __pipeline_arrive_on(__mbarrier_t *barrier) {
  __asm__ volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" : : __ANYWARP_SHARED(barrier) : "memory");
}
#undef __ANYWARP_SHARED
#endif
