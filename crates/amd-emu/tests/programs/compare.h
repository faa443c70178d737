// CHECK(name, T, expression) compares an expression of a, b and c on the GPU with the same on the host. It runs once
// with operands that vary by lane, and once with operands for the scalar unit.
#pragma once
#include "module.h"

using f16 = _Float16;
using f32 = float;
using f64 = double;
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

#define CHECK(name, T, ...) CHECK_AGAINST(name, T, (__VA_ARGS__), (__VA_ARGS__))

#ifdef __AMDGCN__
#define CHECK_AGAINST(name, T, on_gpu, on_host)                                                                        \
  FUNCTION static auto name(T a, T b, T c) { return on_gpu; }                                                          \
  KERNEL name##_varying(const T *__restrict in, decltype(name({}, {}, {})) *__restrict out) {                          \
    u32 i = GROUP * 96 + THREAD;                                                                                       \
    out[i] = name(in[3 * i], in[3 * i + 1], in[3 * i + 2]);                                                            \
  }                                                                                                                    \
  KERNEL name##_uniform(const T *__restrict in, decltype(name({}, {}, {})) *__restrict out) {                          \
    out[GROUP] = name(in[3 * GROUP], in[3 * GROUP + 1], in[3 * GROUP + 2]);                                            \
  }
#else
#include <cstring>
#include <initializer_list>

#define CHECK_AGAINST(name, T, on_gpu, on_host)                                                                        \
  static Check name([] { compare<T>(#name, [](T a, T b, T c) { return on_host; }); });

struct Check {
  static inline Check *latest;
  Check *earlier = latest;
  void (*run)();
  Check(void (*run)()) : run(run) { latest = this; }
};

inline int failures;

inline u64 random_bits() {
  static u64 state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state ^ state >> 29;
}

// Favours the ends of the range: zeros, denormals, infinities, and runs of equal bits.
template <class T> void draw(T &value) {
  constexpr int bits = 8 * sizeof(T), fraction = bits == 16 ? 10 : bits == 32 ? 23 : 52;
  auto field = [](int width) -> u64 {
    u64 all = ~0ul >> (64 - width), near = random_bits() % 3, wide = random_bits() % 64;
    u64 choices[] = {near, all - near, all / 2 + near, all / 2 - wide, all / 2 + wide, wide, random_bits(),
          random_bits()};
    return choices[random_bits() % 8] & all;
  };
  u64 raw = field(bits);
  if constexpr (__is_floating_point(T)) {
    raw = random_bits() << (bits - 1) | field(bits - 1 - fraction) << fraction | field(fraction);
  }
  memcpy(&value, &raw, sizeof value);
  if (value != value) value = __builtin_nanf("");
}

template <class T, int N> void draw(Vector<T, N> &values) {
  for (int i = 0; i < N; i++) draw(reinterpret_cast<T *>(&values)[i]);
}

template <class T> bool same(T a, T b) { return memcmp(&a, &b, sizeof a) == 0 || (a != a && b != b); }

template <class T, int N> bool same(Vector<T, N> a, Vector<T, N> b) {
  for (int i = 0; i < N; i++) {
    if (!same<T>(a[i], b[i])) return false;
  }
  return true;
}

template <class T> void show(const char *label, const T &value) {
  printf(" %s ", label);
  for (int i = sizeof value; i--;) printf("%02x", reinterpret_cast<const u8 *>(&value)[i]);
}

template <class T, class Reference> void compare(const char *name, Reference reference) {
  // Division has narrow ranges of its own to meet.
  const u32 groups = strstr(name, "divide") ? 400 : 20;
  T *in = pinned<T>(3 * 96 * groups);
  auto *out = pinned<decltype(reference(T{}, T{}, T{}))>(96 * groups);
  for (u32 i = 0; i < 3 * 96 * groups; i++) draw(in[i]);
  for (u32 threads : {96, 1}) {
    char kernel[100];
    snprintf(kernel, sizeof kernel, "%s_%s", name, threads == 1 ? "uniform" : "varying");
    u32 count = threads == 1 ? 300 : 96 * groups;
    memset(out, 0x55, count * sizeof *out);
    run(kernel, {count / threads}, {threads}, in, out);
    for (u32 i = 0; i < count; i++) {
      T *operands = in + 3 * i;
      auto expected = reference(operands[0], operands[1], operands[2]);
      if (same(out[i], expected)) continue;
      printf("%s:", kernel), show("a", operands[0]), show("b", operands[1]), show("c", operands[2]);
      show("gave", out[i]), show("for", expected), puts("");
      failures++;
      break;
    }
  }
}

int main(int, char **arguments) {
  load(arguments[1]);
  for (Check *check = Check::latest; check; check = check->earlier) check->run();
  return failures != 0;
}
#endif
