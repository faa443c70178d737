// HIP's host calls that CUDA's runtime lacks.
#include <hip/hip_ext.h>

__global__ void add(unsigned *words, long amount) { words[threadIdx.x] += amount; }

int main() {
  hipDevice_t device;
  hipDeviceProp_t properties;
  char name[4];
  size_t bytes;
  int major, minor;
  hipDeviceGet(&device, 0);
  hipGetDeviceProperties(&properties, device);
  hipDeviceGetName(name, sizeof name, device);
  hipDeviceTotalMem(&bytes, device);
  hipDeviceComputeCapability(&major, &minor, device);
  printf("%d %d %d %s\n", strlen(name) == 3 && !strncmp(name, properties.name, 3), bytes == properties.totalGlobalMem,
         major == properties.major && minor == properties.minor, hipGetErrorName(hipDeviceGet(&device, 99)));

  unsigned *words, copy[4];
  hipEvent_t start, stop;
  float milliseconds = -1;
  hipEventCreate(&start), hipEventCreate(&stop);
  hipExtMallocWithFlags((void **)&words, sizeof copy, hipDeviceMallocFinegrained);
  hipMemsetD32(words, 0x01020304, 4);
  hipMemsetD16Async(words + 1, 0xabcd, 3);
  hipMemsetD8(words + 3, 0x7f, 1);
  hipExtLaunchKernelGGL(add, 1, 4, 0, 0, start, stop, 0, words, 1);
  hipMemcpyDtoH(copy, words, sizeof copy);
  hipEventElapsedTime(&milliseconds, start, stop);
  printf("%x %x %x %x, timed %d\n", copy[0], copy[1], copy[2], copy[3], milliseconds >= 0);
}
