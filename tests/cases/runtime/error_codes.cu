// Checks the error that each kind of misuse gets.
// Not on: opencl
#include <initializer_list>

#include "report.h"

__device__ int table[4];
int not_a_symbol;

__global__ void plain() {}
__global__ void __launch_bounds__(64) bounded() {}

int main() {
  int host[64] = {}, other[64], *device, *pinned, *managed, number;
  MUST(cudaMalloc(&device, sizeof host));
  MUST(cudaMallocHost(&pinned, sizeof host));
  MUST(cudaMallocManaged(&managed, sizeof host));

  LAUNCH(plain<<<0, 1>>>());
  LAUNCH(plain<<<1, 0>>>());
  LAUNCH(plain<<<dim3(1, 65536), 1>>>());
  LAUNCH(plain<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(plain<<<1, dim3(64, 32)>>>());
  LAUNCH(bounded<<<1, 128>>>());
  LAUNCH(plain<<<1, 1, 60000>>>());
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  LAUNCH(plain<<<1, 1, 60000>>>());
  SHOW(cudaLaunchKernel((const void *)&not_a_symbol, 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel((const void *)plain, 1 << 20, 32, nullptr, 0, nullptr));

  SHOW(cudaSetDevice(99));
  SHOW(cudaDeviceGetAttribute(&number, cudaDeviceAttr(9999), 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));

  void *pointer = host;
  SHOW(cudaMalloc(&pointer, 0));
  printf("null: %d\n", !pointer);
  SHOW(cudaMallocManaged(&pointer, 0));
  SHOW(cudaMalloc((void **)nullptr, 4));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(host));
  SHOW(cudaFree(device + 1));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(host));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostGetDevicePointer(&pointer, host, 0));
  SHOW(cudaHostRegister(other, sizeof other, 0));
  SHOW(cudaHostRegister(other, sizeof other, 0));
  SHOW(cudaHostUnregister(other));

  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device + 1, host, sizeof host, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(host, other, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, device + 1, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(pinned, managed, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset(device, 0, sizeof host + 1));
  SHOW(cudaMemcpyToSymbol(not_a_symbol, host, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 8, 12));
  SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));

  for (void *each : {(void *)host, (void *)(pinned + 1), (void *)(device + 1), (void *)(managed + 1)}) {
    cudaPointerAttributes found;
    MUST(cudaPointerGetAttributes(&found, each));
    printf("type %d device %d: %d %d\n", found.type, found.device, found.devicePointer == each, found.hostPointer == each);
  }
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));

  cudaEvent_t timed, untimed, unrecorded;
  float time;
  MUST(cudaEventCreate(&timed));
  MUST(cudaEventCreate(&unrecorded));
  MUST(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  MUST(cudaEventRecord(timed));
  MUST(cudaEventRecord(untimed));
  MUST(cudaDeviceSynchronize());
  SHOW(cudaEventQuery(unrecorded));
  SHOW(cudaEventElapsedTime(&time, timed, unrecorded));
  SHOW(cudaEventElapsedTime(&time, timed, untimed));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaStreamDestroy(nullptr));

  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned);
  SHOW(cudaMallocArray(&array, &format, 4, 4));
  format = cudaCreateChannelDesc<int>();
  MUST(cudaMallocArray(&array, &format, 4, 4));
  SHOW(cudaMemcpy2DToArray(array, 4, 0, host, 16, 16, 4, cudaMemcpyHostToDevice));
  cudaResourceDesc resource = {};
  resource.res.array.array = array;
  cudaTextureDesc linear = {}, normalized = {};
  linear.filterMode = cudaFilterModeLinear;
  normalized.readMode = cudaReadModeNormalizedFloat;
  cudaTextureObject_t texture;
  SHOW(cudaCreateTextureObject(&texture, &resource, &linear, nullptr));
  SHOW(cudaCreateTextureObject(&texture, &resource, &normalized, nullptr));

  cudaSetDevice(99);
  MUST(cudaDeviceSynchronize());
  printf("a success leaves the last error: %d\n", cudaGetLastError());
}
