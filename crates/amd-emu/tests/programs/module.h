// Each program here is compiled twice by plain clang: as HIP for a GPU, and as C++ for the host, which loads the code
// object that its first argument names.
#pragma once

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long;
using i64 = long;

#ifdef __AMDGCN__
#define KERNEL extern "C" __attribute__((global)) void
#define FUNCTION __attribute__((device))
#define SHARED __attribute__((shared))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#else
#define FUNCTION
#include <cstdio>
#include <cstdlib>

extern "C" {
int hipModuleLoadData(void **, const void *);
int hipModuleGetFunction(void **, void *, const char *);
int hipModuleLaunchKernel(void *, u32, u32, u32, u32, u32, u32, u32, void *, void **, void **);
int hipHostMalloc(void **, size_t, u32);
int hipMalloc(void **, size_t);
int hipFree(void *);
int hipDeviceSynchronize();
}

inline void *module;

inline void require(int status) {
  if (status != 0) printf("HIP error %d\n", status), exit(1);
}

inline void load(const char *path) {
  alignas(8) static char file[16 << 20];
  fread(file, 1, sizeof file, fopen(path, "rb"));
  require(hipModuleLoadData(&module, file));
}

template <class T> T *pinned(size_t count) {
  void *memory;
  require(hipHostMalloc(&memory, count * sizeof(T), 0));
  return static_cast<T *>(memory);
}

struct Size {
  u32 x, y = 1, z = 1;
};

template <class... Arguments> void run(const char *name, Size grid, Size block, Arguments... arguments) {
  void *kernel, *pointers[] = {&arguments...};
  require(hipModuleGetFunction(&kernel, module, name));
  require(hipModuleLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, 0, 0, pointers, 0));
  require(hipDeviceSynchronize());
}
#endif
