// What lanes, waves and work-groups do together.
#include "module.h"

constexpr u32 threads = 128, groups = 4;

#ifdef __AMDGCN__
#define DPP(control, rows, zero) __builtin_amdgcn_update_dpp(1000, t, control, rows, 15, zero)

KERNEL lanes(u32 (*out)[threads]) {
  u32 t = THREAD;
  out[0][t] = __builtin_amdgcn_ds_bpermute((t ^ 5) * 4, t);
  out[1][t] = __builtin_amdgcn_ds_permute((t & ~31 | (t + 1) & 31) * 4, t);
  out[2][t] = __builtin_amdgcn_ds_swizzle(t, 0x101f);
  out[3][t] = DPP(0x1b, 15, false);
  out[4][t] = DPP(0x112, 15, false);
  out[5][t] = DPP(0x103, 15, true) - t;
  out[6][t] = DPP(0x121, 5, false);
  out[7][t] = DPP(0x140, 15, false);
  out[8][t] = __builtin_amdgcn_readlane(t, 7) % 32;
  u64 odd = __builtin_amdgcn_ballot_w64(t & 1);
  out[9][t] = __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0)) % 16;
  // A lane that is switched off gives zero.
  out[10][t] = t & 1 ? __builtin_amdgcn_ds_bpermute((t - 1) * 4, t) + __builtin_amdgcn_readfirstlane(t) % 32 : 1;
#if __GFX9__
  out[11][t] = t & 16 ? 0 : t;
  out[11][t] += __builtin_amdgcn_update_dpp(0, t, 0x142, 10, 15, false);
#else
  u32 last_of_other_row = __builtin_amdgcn_permlanex16(0, t, ~0, ~0, false, false);
  out[11][t] = t & 16 ? last_of_other_row : t;
#endif
}

KERNEL ids(u32 *out) {
  u32 x = THREAD, y = __builtin_amdgcn_workitem_id_y(), z = __builtin_amdgcn_workitem_id_z();
  u32 thread = x + __builtin_amdgcn_workgroup_size_x() * (y + __builtin_amdgcn_workgroup_size_y() * z);
  u32 group = GROUP + 2 * (__builtin_amdgcn_workgroup_id_y() + 3 * __builtin_amdgcn_workgroup_id_z());
  out[group * 105 + thread] = __builtin_amdgcn_grid_size_z() + group * 105 + thread;
}

FUNCTION void synchronise() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// The first group waits for the last.
KERNEL backwards(u32 *turn) {
  while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != groups - 1 - GROUP) {}
  synchronise();
  if (THREAD == 0) __atomic_fetch_add(turn, 1, __ATOMIC_RELEASE);
}
#define ATOMIC(operation, ...) __scoped_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#else
#include <cstring>
#define ATOMIC(operation, ...) __atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED)
#endif

template <class T, class Unsigned, class Real> struct Cells {
  T sum, difference, least, most, both, either, odd, tickets, swapped;
  Unsigned unsigned_least, unsigned_most;
  Real real_sum, real_most;

  __attribute__((always_inline)) FUNCTION void update(u32 t) {
    T value = T(t * 0x9e3779b97f4a7c15), expected = 0;
    ATOMIC(fetch_add, &tickets, ATOMIC(fetch_add, &sum, 3));
    ATOMIC(fetch_sub, &difference, value + ATOMIC(exchange_n, &swapped, 5));
    ATOMIC(fetch_min, &least, value), ATOMIC(fetch_max, &most, value);
    ATOMIC(fetch_min, &unsigned_least, value), ATOMIC(fetch_max, &unsigned_most, value);
    ATOMIC(fetch_or, &either, t), ATOMIC(fetch_xor, &odd, value), ATOMIC(fetch_add, &real_sum, Real(t));
    ATOMIC(fetch_max, &real_most, Real(value));
    while (!__atomic_compare_exchange_n(&both, &expected, expected + t, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
  }
};

struct Both {
  Cells<i32, u32, float> narrow;
  Cells<i64, u64, double> wide;
  __attribute__((always_inline)) FUNCTION void update(u32 t) { narrow.update(t), wide.update(t); }
};

#ifdef __AMDGCN__
KERNEL atomics(Both *out, bool flat_is_shared) {
  SHARED Both shared[2];
  if (THREAD == 0) shared[0] = shared[1] = {};
  synchronise();
  out[0].update(THREAD), shared[0].update(THREAD), (flat_is_shared ? shared + 1 : out + 2)->update(THREAD);
  synchronise();
  if (THREAD == 0) out[1] = shared[0], out[2] = shared[1];
}
#else
int failures;

void expect(const char *what, u32 index, u32 value, u32 expected) {
  if (value != expected && failures++ < 10) printf("%s %u: %u for %u\n", what, index, value, expected);
}

int main(int, char **arguments) {
  load(arguments[1]);
  u32 *out = pinned<u32>(4096);
  run("lanes", {1}, {threads}, out);
  for (u32 t = 0; t < threads; t++) {
    u32 expected[] = {t ^ 5, (t & ~31) | ((t - 1) & 31), t ^ 4, t ^ 3, t % 16 < 2 ? 1000 : t - 2, t % 16 < 13 ? 3 : -t,
                      t & 16 ? 1000 : (t & ~15) | ((t - 1) & 15), t ^ 15, 7, t / 2 % 16, 1, t & 16 ? (t & ~15) - 1 : t};
    for (u32 row = 0; row < 12; row++) expect("lanes", row * 1000 + t, out[row * threads + t], expected[row]);
  }

  run("ids", {2, 3, 4}, {3, 5, 7}, out);
  for (u32 i = 0; i < 24 * 105; i++) expect("ids", i, out[i], 28 + i);

  *out = 0;
  run("backwards", {groups}, {threads}, out);
  expect("backwards", 0, *out, groups);

  Both *cells = pinned<Both>(4);
  run("atomics", {1}, {threads}, cells, true);
  for (u32 t = 0; t < threads; t++) cells[3].update(t);
  for (u32 i = 0; i < 3; i++) {
    expect("narrow atomics", i, memcmp(&cells[i].narrow, &cells[3].narrow, sizeof cells->narrow), 0);
    expect("wide atomics", i, memcmp(&cells[i].wide, &cells[3].wide, sizeof cells->wide), 0);
  }
  return failures != 0;
}
#endif
