// Checks large, pitched and array copies, registered memory, pools, and that properties agree with attributes.
#include <numeric>
#include <vector>

#include "report.h"

__global__ void increment(int *value) { ++*value; }

static unsigned digest(const std::vector<unsigned char> &bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), 0u, [](unsigned sum, unsigned char byte) { return sum * 31 + byte; });
}

static std::vector<unsigned char> pattern(size_t size) {
  std::vector<unsigned char> bytes(size);
  for (size_t i = 0; i < size; ++i) bytes[i] = i * i % 251;
  return bytes;
}

static void copies() {
  auto host = pattern(3000017);
  unsigned char *first, *second;
  MUST(cudaMalloc(&first, host.size()));
  MUST(cudaMalloc(&second, host.size()));
  MUST(cudaMemcpy(first, host.data(), host.size(), cudaMemcpyHostToDevice));
  MUST(cudaMemset(second, 0x17f, host.size()));
  MUST(cudaMemcpy(second + 3, first + 11, 2000003, cudaMemcpyDeviceToDevice));
  MUST(cudaMemset2D(second + 5, 1000, 9, 333, 700));
  MUST(cudaMemcpy(host.data(), second, host.size(), cudaMemcpyDefault));
  printf("large: %u\n", digest(host));

  cudaPitchedPtr box;
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
  MUST(cudaMalloc3D(&box, make_cudaExtent(200, 50, 40)));
  MUST(cudaMemset3D(box, 1, make_cudaExtent(200, 50, 40)));
  MUST(cudaMalloc3DArray(&array, &format, make_cudaExtent(90, 45, 35)));
  cudaMemcpy3DParms in = {}, across = {}, out = {};
  in.srcPtr = make_cudaPitchedPtr(host.data(), 190, 190, 47);
  in.srcPos = make_cudaPos(4, 2, 1);
  in.dstArray = across.srcArray = array;
  in.extent = make_cudaExtent(90, 45, 35);
  across.srcPos = make_cudaPos(3, 4, 5);
  across.dstPtr = out.srcPtr = box;
  across.dstPos = make_cudaPos(8, 1, 2);
  across.extent = make_cudaExtent(80, 40, 30);
  std::vector<unsigned char> result(200 * 50 * 40);
  out.dstPtr = make_cudaPitchedPtr(result.data(), 200, 200, 50);
  out.extent = make_cudaExtent(200, 50, 40);
  in.kind = across.kind = out.kind = cudaMemcpyDefault;
  MUST(cudaMemcpy3D(&in));
  MUST(cudaMemcpy3D(&across));
  MUST(cudaMemcpy3D(&out));
  printf("boxes: %u\n", digest(result));

  result.assign(10 * 2 * 6, 0);
  MUST(cudaMallocArray(&array, &format, 10, 6));
  MUST(cudaMemcpyToArray(array, 0, 0, result.data(), result.size(), cudaMemcpyHostToDevice));
  MUST(cudaMemcpyToArray(array, 6, 1, pattern(70).data(), 70, cudaMemcpyHostToDevice));
  MUST(cudaMemcpy2DFromArray(result.data(), 20, array, 0, 0, 20, 6, cudaMemcpyDeviceToHost));
  printf("rows: %u\n", digest(result));
}

static void registered() {
  std::vector<int> host(5000, 41);
  int *mapped;
  MUST(cudaHostRegister(host.data(), host.size() * sizeof(int), cudaHostRegisterMapped));
  MUST(cudaHostGetDevicePointer(&mapped, &host[4000], 0));
  increment<<<1, 1>>>(mapped);
  MUST(cudaDeviceSynchronize());
  MUST(cudaHostUnregister(host.data()));
  printf("registered: %d\n", host[4000]);
}

static void pools() {
  cudaStream_t stream;
  cudaMemPool_t pool;
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMemPoolCreate(&pool, &properties));
  auto amount = [&](cudaMemPoolAttr attribute) {
    unsigned long long value;
    MUST(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
  };
  int *total, *block;
  MUST(cudaMallocAsync(&total, sizeof(int), stream));
  MUST(cudaMemsetAsync(total, 0, sizeof(int), stream));
  for (int round = 0; round < 100; ++round) {
    MUST(cudaMallocAsync(&block, 1 << 20, pool, stream));
    MUST(cudaMemcpyAsync(block, total, sizeof(int), cudaMemcpyDefault, stream));
    increment<<<1, 1, 0, stream>>>(block);
    MUST(cudaMemcpyAsync(total, block, sizeof(int), cudaMemcpyDefault, stream));
    MUST(cudaFreeAsync(block, stream));
  }
  MUST(cudaStreamSynchronize(stream));
  printf("pool: total %d, used %llu, at most %llu, blocks reused %d\n", fetch(total), amount(cudaMemPoolAttrUsedMemCurrent),
         amount(cudaMemPoolAttrUsedMemHigh), amount(cudaMemPoolAttrReservedMemHigh) < 100 << 20);
  MUST(cudaMemPoolTrimTo(pool, 0));
  printf("trimmed: %llu\n", amount(cudaMemPoolAttrReservedMemCurrent));
  MUST(cudaMemPoolDestroy(pool));
  MUST(cudaFree(total));
}

static void properties() {
  cudaDeviceProp all;
  MUST(cudaGetDeviceProperties(&all, 0));
  const struct { size_t property; cudaDeviceAttr attribute; } pairs[] = {
      {all.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock},
      {size_t(all.maxGridSize[2]), cudaDevAttrMaxGridDimZ},
      {size_t(all.major), cudaDevAttrComputeCapabilityMajor},
      {size_t(all.multiProcessorCount), cudaDevAttrMultiProcessorCount},
      {size_t(all.maxSurface3D[2]), cudaDevAttrMaxSurface3DDepth},
      {all.surfaceAlignment, cudaDevAttrSurfaceAlignment},
      {size_t(all.l2CacheSize), cudaDevAttrL2CacheSize},
      {size_t(all.maxThreadsPerMultiProcessor), cudaDevAttrMaxThreadsPerMultiProcessor},
      {all.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin},
      {all.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock},
      {size_t(all.memoryPoolsSupported), cudaDevAttrMemoryPoolsSupported},
#ifdef __ANYWARP__
      {size_t(all.clockRate), cudaDevAttrClockRate},
#endif
  };
  int wrong = 0, value;
  for (auto pair : pairs) {
    MUST(cudaDeviceGetAttribute(&value, pair.attribute, 0));
    wrong += (value == 0 && pair.attribute != cudaDevAttrReservedSharedMemoryPerBlock) || pair.property != size_t(value);
  }
  size_t free, total;
  MUST(cudaMemGetInfo(&free, &total));
  printf("properties: %d wrong, memory %d\n", wrong, total == all.totalGlobalMem && free > 0 && free < total);
}

int main() {
  copies();
  registered();
  pools();
  properties();
}
