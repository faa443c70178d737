// What generated kernels call. Each paragraph is one definition, and a kernel's source holds only those that it needs.

#define GLOBAL_AT(address) ((global char *)(ulong)(address))

#define GLOBAL_ADDRESS(pointer) ((ulong)(pointer))

// The two highest bits of an address name its space, and the rest is an offset.
#define IS_LOCAL(address) ((ulong)(address) >> 62 == 1)

#define LOCAL_AT(address) (shared + (int)(address))

#define LOCAL_ADDRESS(pointer) ((1UL << 62) + (1UL << 32) + ((pointer) - shared))

#define IS_PRIVATE(address) ((ulong)(address) >> 62 == 2)

#define PRIVATE_AT(address) (stack + (int)(address))

#define PRIVATE_ADDRESS(pointer) ((2UL << 62) + (1UL << 32) + ((pointer) - stack))

#define keep(loaded) (loaded)

#define sync_block() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define block_fence() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define fence() block_fence()

#define total_fence() fence()

static float half_to_float(ushort bits) {
  return as_float(keep(as_uint(vload_half(0, (private half *)&bits))));
}

static ushort float_to_half(float value) {
  ushort bits;
  vstore_half_rte(value, 0, (private half *)&bits);
  return keep((uint)bits);
}

static ushort double_to_half(double value) {
  ushort bits;
  vstore_half_rte(value, 0, (private half *)&bits);
  return keep((uint)bits);
}

static ulong widened_bits(float value) {
  uint magnitude = as_uint(value) & 0x7fffffff, shift = magnitude >> 23 ? 0 : clz(magnitude) - 8;
  ulong bias = magnitude == 0 ? shift : magnitude >> 23 == 0xff ? 0x700 + shift : 0x380;
  return (ulong)(as_uint(value) >> 31) << 63 | ((ulong)(magnitude << shift) << 29) + (bias - shift << 52);
}

static float bfloat_to_float(ushort bits) {
  return as_float((uint)bits << 16);
}

static ushort float_to_bfloat(float value) {
  uint bits = as_uint(value);
  return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#define scale_by_power(value, exponent) ldexp(value, (int)(exponent))

// On Intel's CPU runtime, the compiler's own operation is three times as fast as the library's.
#if defined(__clang_major__) && __clang_major__ >= 17
#define fused __builtin_elementwise_fma
#else
#define fused fma
#endif
