// Runs the faulty kernel that the second argument names, and prints what it left.
#include "module.h"

#ifdef __AMDGCN__
KERNEL past_global(u32 *out, u32 *device, u32 *, u32 eight) { device[eight] = 1; }
KERNEL before_global(u32 *out, u32 *device, u32 *, u32) { *out = device[-1]; }
KERNEL freed(u32 *out, u32 *, u32 *freed, u32) { *out = *freed; }
KERNEL fresh_global(u32 *out, u32 *device, u32 *, u32) { *out = *device; }
KERNEL trap(u32 *, u32 *, u32 *, u32) { __builtin_trap(); }
KERNEL unknown_opcode(u32 *, u32 *, u32 *, u32) { asm volatile("v_cubeid_f32 v0, v0, v0, v0" ::: "v0"); }
KERNEL unallotted_register(u32 *, u32 *, u32 *, u32) { asm volatile("v_mov_b32 v200, 0"); }
KERNEL fresh_register(u32 *out, u32 *, u32 *, u32) { asm volatile("v_mov_b32 %0, v20" : "=v"(*out)::"v20"); }

KERNEL past_lds(u32 *, u32 *, u32 *, u32 eight) {
  SHARED volatile u32 values[8];
  values[eight] = 1;
}

KERNEL fresh_lds(u32 *out, u32 *, u32 *, u32 eight) {
  SHARED volatile u32 values[9];
  *out = values[eight];
}

KERNEL past_scratch(u32 *, u32 *, u32 *, u32 eight) {
  volatile u32 values[8];
  values[eight * 100] = 1;
}

KERNEL fresh_scratch(u32 *out, u32 *, u32 *, u32 eight) {
  volatile u32 values[9];
  *out = values[eight];
}
#else
int main(int, char **arguments) {
  load(arguments[1]);
  u32 *out = pinned<u32>(1);
  void *device, *freed;
  require(hipMalloc(&device, 32) || hipMalloc(&freed, 32) || hipFree(freed));
  run(arguments[2], {1}, {1}, out, device, freed, 8);
  printf("%#x\n", *out);
}
#endif
