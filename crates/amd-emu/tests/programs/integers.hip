// Integer arithmetic, against the host's.
#include "compare.h"

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max

template <class T> FUNCTION T quotients(T a, T b) { return b == 0 || b == T(-1) ? 0 : T(a / b) ^ T(a % b); }

template <class T> FUNCTION u32 overflows(T a, T b) {
  T result;
  return __builtin_add_overflow(a, b, &result) | __builtin_sub_overflow(a, b, &result) << 1 |
         __builtin_mul_overflow(a, b, &result) << 2;
}

#define CHECK_INTEGER(T)                                                                                               \
  CHECK(arithmetic_##T, T, T(T(a * b + c) ^ T(a - b) ^ T(7 - c) ^ T(a + b + c)))                                       \
  CHECK(logic_##T, T, T(((a & b) | (~a & c)) + (a ^ ~b) + (b | ~c) + ~(a & c) + (a | b | c)))                          \
  CHECK(shifts_##T, T, T(T(a << (b & (8 * sizeof a - 1))) + T(b >> (c & (8 * sizeof a - 1))) + T(c << 3) +             \
        (a >> 2 & 31)))                                                                                                \
  CHECK(order_##T, T, (a < b) | (a <= c) << 1 | (b == c) << 2 | (a > T(1000)) << 3 | (c != T(-2000)) << 4)             \
  CHECK(extremes_##T, T, T(MIN(a, MIN(b, c)) ^ MAX(a, MAX(b, c)) * 3 ^ MAX(MIN(a, b), MIN(MAX(a, b), c)) * 5 ^         \
        MIN(MAX(a, T(3)), c)))                                                                                         \
  CHECK(saturate_##T, Vector1##T, __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(a, c))           \
  CHECK(quotient_##T, T, T(quotients(a, b) + c / 7))                                                                   \
  CHECK(overflow_##T, T, overflows(a, b))

#define CHECK_VECTOR(T)                                                                                                \
  CHECK(arithmetic_##T, T, a * b + c.yxxy - a.wzyx)                                                                    \
  CHECK(shifts_##T, T, (a << (b & 7)) + (c >> 3) + (T){1, 2, 0, 64})                                                   \
  CHECK(extremes_##T, T, MIN(a, b) ^ MAX(b, c) ^ __builtin_elementwise_add_sat(a, c) ^ (a < c ? a : b))

#define WITH_VECTOR(T) using Vector1##T = Vector<T, 1>; CHECK_INTEGER(T)
WITH_VECTOR(u8) WITH_VECTOR(i8) WITH_VECTOR(u16) WITH_VECTOR(i16)
WITH_VECTOR(u32) WITH_VECTOR(i32) WITH_VECTOR(u64) WITH_VECTOR(i64)

using u8x4 = Vector<u8, 4>;
using i8x4 = Vector<i8, 4>;
using u16x4 = Vector<u16, 4>;
using i16x4 = Vector<i16, 4>;
CHECK_VECTOR(u8x4) CHECK_VECTOR(i8x4) CHECK_VECTOR(u16x4) CHECK_VECTOR(i16x4)

CHECK(counts_u32, u32, __builtin_popcountg(a) + (__builtin_clzg(b, 32) << 8) + (__builtin_ctzg(c, 32) << 16) +
      (__builtin_clrsb(a) << 24))
CHECK(counts_u64, u64, __builtin_popcountg(a) + (__builtin_clzg(b, 64) << 8) + (__builtin_ctzg(c, 64) << 16))
CHECK(reverse_u32, u32, __builtin_bitreverse32(a) + __builtin_bswap32(b) + __builtin_rotateleft32(c, a))
CHECK(reverse_u64, u64, __builtin_bitreverse64(a) + __builtin_rotateleft64(c, b))
CHECK(fields, u32, (a >> (b & 31) & ((1u << (c & 31)) - 1)) + (i32(a << 5) >> 20) +
      (((1u << (a & 31)) - 1) << (b & 31)) + (c | 1u << 20))
// LLVM 22 loses the masks if a 24-bit product is added to a 64-bit value.
CHECK(narrow_products, u32, (a & 0xffffff) * u64(b & 0xffffff) ^ (i32(a << 8) >> 8) * i64(i32(c << 8) >> 8) ^
      u32(u16(a) * u32(u16(b)) + c))
CHECK(wide_products, u32, (u64(a) * b + c) ^ (i64(i32(a)) * i32(c) + b))
CHECK(wide_sum, u64, u64(((unsigned __int128)a * b - c) >> 64) + (a + 0x80000000) + (b & 0xffffffff80000000) +
      (c + -100000))
CHECK(distance, i32, __builtin_elementwise_abs(a) + __builtin_elementwise_abs(b - c) * 3 +
      (MAX(u32(a), u32(b)) - MIN(u32(a), u32(b)) + c))
CHECK(dot_signed, i8x4, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w + c.x)
CHECK(dot_unsigned, u8x4, u32(a.x) * b.x + u32(a.y) * b.y + u32(a.z) * b.z + u32(a.w) * b.w + c.x)
CHECK(dot_halves, i16x4, a.x * b.x + (a.y * b.y + c.x))

template <int N> FUNCTION u32 indexed(u32 a, u32 b, u32 c) {
  Vector<u32, N> values;
  for (int i = 0; i < N; i++) values[i] = a * i + c;
  values[b % N] = a;
  return values[c % N] + values[N - 1];
}
CHECK(indexed_registers, u32, indexed<16>(a, b, c) + indexed<32>(c, a, b))

__attribute__((noinline)) FUNCTION u32 through_pointer(u16 *values, u32 depth) {
  u16 own[5] = {values[1], u16(depth), values[depth % 5], 3, 4};
  return depth == 0 ? values[2] : through_pointer(own, depth - 1) * 3 + own[values[0] % 5];
}
FUNCTION u32 calls(u32 a, u32 b) {
  u16 values[5] = {u16(a), u16(b), u16(a >> 16), u16(b >> 16), 9};
  return through_pointer(values, a % 6);
}
CHECK(recursion, u32, calls(a, b))

FUNCTION u32 twice(u32 a) { return 2 * a; }
FUNCTION u32 inverted(u32 a) { return ~a; }
FUNCTION u32 (*table[])(u32) = {twice, inverted};
CHECK(function_pointers, u32, table[a >> 1 & 1](b))
