// For NVIDIA's driver, where inline PTX reaches the warp operations that OpenCL does not name.

#define fused fma

#define fence() asm volatile("fence.acq_rel.gpu;" ::: "memory")

#define total_fence() asm volatile("fence.sc.gpu;" ::: "memory")

#define warp_sync(mask) asm volatile("bar.warp.sync %0;" :: "r"(mask) : "memory")

static uint warp_shuffle(uint mask, uint value, uint lane) {
  uint result;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(result) : "r"(value), "r"(lane), "r"(mask));
  return result;
}

static uint warp_ballot(uint mask, uint condition) {
  uint result;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
               : "=r"(result) : "r"(condition), "r"(mask));
  return result;
}

static uint warp_match(uint mask, ulong value) {
  uint result;
  asm volatile("match.any.sync.b64 %0, %1, %2;" : "=r"(result) : "l"(value), "r"(mask));
  return result;
}

static uint warp_active(void) {
  uint result;
  asm volatile("activemask.b32 %0;" : "=r"(result));
  return result;
}

// Not the aligned `bar.red`: the driver may unroll a loop, and so leave a warp's lanes at different copies.
static uint sync_and_count(uint condition) {
  uint result;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.popc.u32 %0, 0, p; }"
               : "=r"(result) : "r"(condition) : "memory");
  return result;
}

static ulong nanoseconds(void) {
  ulong result;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(result));
  return result;
}

static float add_global_float(global char *at, float value) {
  float old;
  asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"((ulong)at), "f"(value) : "memory");
  return old;
}

static double add_global_double(global char *at, double value) {
  double old;
  asm volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(old) : "l"((ulong)at), "d"(value) : "memory");
  return old;
}

static float add_local_float(local char *at, float value) {
  float old;
  asm volatile("atom.shared.add.f32 %0, [%1], %2;" : "=f"(old) : "r"((uint)(size_t)at), "f"(value) : "memory");
  return old;
}

static double add_local_double(local char *at, double value) {
  double old;
  asm volatile("atom.shared.add.f64 %0, [%1], %2;" : "=d"(old) : "r"((uint)(size_t)at), "d"(value) : "memory");
  return old;
}

static float half_to_float(ushort bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

static ushort float_to_half(float value) {
  ushort bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
