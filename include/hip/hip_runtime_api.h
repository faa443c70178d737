// HIP's host API, as names for the CUDA runtime. This is HIP's NVIDIA platform: warps have 32 lanes on every device.
#ifndef HIP_INCLUDE_HIP_HIP_RUNTIME_API_H
#define HIP_INCLUDE_HIP_HIP_RUNTIME_API_H

#include "../cuda_profiler_api.h"
#include "../cuda_runtime.h"
#include <hip/hip_common.h>
#include <hip/hip_version.h>
#include <hip/library_types.h>
#include <stdio.h>

#include <anywarp/hip/constant_tables.h>
#include <anywarp/hip/names.h>

#ifdef __cplusplus
#define __ANYWARP_ALIAS(name, value) static const auto name = value;
#else
#define __ANYWARP_ALIAS(name, value) enum { name = (long)value };
#endif
#define __ANYWARP_SAME(name) __ANYWARP_ALIAS(hip##name, cuda##name)
#define __ANYWARP_ATTRIBUTE(name) __ANYWARP_ALIAS(hipDeviceAttribute##name, cudaDevAttr##name)
__ANYWARP_HIP_ERRORS(__ANYWARP_SAME)
__ANYWARP_HIP_CONSTANTS(__ANYWARP_SAME)
__ANYWARP_HIP_ATTRIBUTES(__ANYWARP_ATTRIBUTE)

__ANYWARP_ALIAS(hipErrorOutOfMemory, cudaErrorMemoryAllocation)
__ANYWARP_ALIAS(hipErrorNotInitialized, cudaErrorInitializationError)
__ANYWARP_ALIAS(hipErrorDeinitialized, cudaErrorCudartUnloading)
__ANYWARP_ALIAS(hipErrorInvalidImage, cudaErrorInvalidKernelImage)
__ANYWARP_ALIAS(hipErrorInvalidContext, cudaErrorDeviceUninitialized)
__ANYWARP_ALIAS(hipErrorNoBinaryForGpu, cudaErrorNoKernelImageForDevice)
__ANYWARP_ALIAS(hipErrorInvalidHandle, cudaErrorInvalidResourceHandle)
__ANYWARP_ALIAS(hipErrorNotFound, cudaErrorSymbolNotFound)
__ANYWARP_ALIAS(hipErrorLaunchTimeOut, cudaErrorLaunchTimeout)
__ANYWARP_ALIAS(hipDeviceAttributeMultiprocessorCount, cudaDevAttrMultiProcessorCount)
__ANYWARP_ALIAS(hipDeviceAttributeMemoryBusWidth, cudaDevAttrGlobalMemoryBusWidth)
__ANYWARP_ALIAS(hipDeviceAttributeDeviceOverlap, cudaDevAttrGpuOverlap)
__ANYWARP_ALIAS(hipDeviceAttributeSharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin)
__ANYWARP_ALIAS(hipDeviceAttributeSharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor)
__ANYWARP_ALIAS(hipDeviceAttributeMaxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor)
__ANYWARP_ALIAS(hipKernelNodeAttributeAccessPolicyWindow, cudaLaunchAttributeAccessPolicyWindow)
__ANYWARP_ALIAS(hipKernelNodeAttributeCooperative, cudaLaunchAttributeCooperative)
__ANYWARP_ALIAS(hipKernelNodeAttributePriority, cudaLaunchAttributePriority)
__ANYWARP_ALIAS(hipMemcpyDeviceToDeviceNoCU, cudaMemcpyDeviceToDevice)
__ANYWARP_ALIAS(hipHostMallocDefault, cudaHostAllocDefault)
__ANYWARP_ALIAS(hipHostMallocPortable, cudaHostAllocPortable)
__ANYWARP_ALIAS(hipHostMallocMapped, cudaHostAllocMapped)
__ANYWARP_ALIAS(hipHostMallocWriteCombined, cudaHostAllocWriteCombined)
// Pinned memory is always coherent here, which also serves a request for less.
__ANYWARP_ALIAS(hipHostMallocCoherent, 0)
__ANYWARP_ALIAS(hipHostMallocNonCoherent, 0)
__ANYWARP_ALIAS(hipHostMallocNumaUser, 0)
__ANYWARP_ALIAS(hipEventReleaseToDevice, 0)
__ANYWARP_ALIAS(hipEventReleaseToSystem, 0)
__ANYWARP_ALIAS(hipEventDisableSystemFence, 0)
#undef __ANYWARP_ATTRIBUTE
#undef __ANYWARP_SAME
#undef __ANYWARP_ALIAS

/* The codes of HIP's first releases, which its samples still compare with. */
enum { HIP_SUCCESS, HIP_ERROR_INVALID_VALUE, HIP_ERROR_NOT_INITIALIZED, HIP_ERROR_LAUNCH_OUT_OF_RESOURCES };

typedef enum cudaDeviceAttr hipDeviceAttribute_t;
typedef enum cudaLimit hipLimit_t;
typedef enum cudaFuncCache hipFuncCache_t;
typedef struct cudaPointerAttributes hipPointerAttribute_t;
typedef void *hipDeviceptr_t;
typedef int hipDevice_t;
typedef cudaUUID_t hipUUID;

// A literal, because programs also pass it as the null stream.
#define hipStreamDefault 0x00
#define HIP_SYMBOL(symbol) symbol
#define hipHostFree cudaFreeHost

static __inline__ const char *hipGetErrorName(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) return "hipErrorOutOfMemory";
  if (error == cudaErrorInvalidResourceHandle) return "hipErrorInvalidHandle";
#define __ANYWARP_NAME(name) if (error == cuda##name) return "hip" #name;
  __ANYWARP_HIP_ERRORS(__ANYWARP_NAME)
#undef __ANYWARP_NAME
  return "hipErrorUnknown";
}

static __inline__ cudaError_t hipInit(unsigned int flags) {
  int count;
  return flags ? cudaErrorInvalidValue : cudaGetDeviceCount(&count);
}

static __inline__ cudaError_t hipMemcpyWithStream(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                                                  cudaStream_t stream) {
  cudaError_t error = cudaMemcpyAsync(to, from, bytes, kind, stream);
  return error ? error : cudaStreamSynchronize(stream);
}

#define __ANYWARP_DIRECTED_COPY(name, kind)                                                      \
  static __inline__ cudaError_t hipMemcpy##name(void *to, const void *from, size_t bytes) {      \
    return cudaMemcpy(to, from, bytes, kind);                                                    \
  }                                                                                              \
  static __inline__ cudaError_t hipMemcpy##name##Async(void *to, const void *from, size_t bytes, \
                                                       cudaStream_t stream) {                    \
    return cudaMemcpyAsync(to, from, bytes, kind, stream);                                       \
  }
__ANYWARP_DIRECTED_COPY(HtoD, cudaMemcpyHostToDevice)
__ANYWARP_DIRECTED_COPY(DtoH, cudaMemcpyDeviceToHost)
__ANYWARP_DIRECTED_COPY(DtoD, cudaMemcpyDeviceToDevice)
#undef __ANYWARP_DIRECTED_COPY

#define __ANYWARP_FILL(bits)                                                                             \
  static __inline__ cudaError_t hipMemsetD##bits(void *to, unsigned value, size_t count) {               \
    return __anywarp_fill(to, value, bits / 8, count);                                                   \
  }                                                                                                      \
  static __inline__ cudaError_t hipMemsetD##bits##Async(void *to, unsigned value, size_t count,          \
                                                        cudaStream_t stream __ANYWARP_DEFAULT(0)) {      \
    return __anywarp_fillAsync(to, value, bits / 8, count, stream);                                      \
  }
__ANYWARP_FILL(8)
__ANYWARP_FILL(16)
__ANYWARP_FILL(32)
#undef __ANYWARP_FILL

/* What CUDA has only in its driver API. A device's handle is its number. */
static __inline__ cudaError_t hipDeviceComputeCapability(int *major, int *minor, int device) {
  cudaError_t error = cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device);
  return error ? error : cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device);
}

#define __ANYWARP_PROPERTY(name, answer, out, ...)                                         \
  static __inline__ cudaError_t hipDevice##name(__VA_ARGS__, int device) {                 \
    struct cudaDeviceProp all;                                                             \
    cudaError_t error = cudaGetDeviceProperties(out ? &all : NULL, device);                \
    if (!error) answer;                                                                    \
    return error;                                                                          \
  }
__ANYWARP_PROPERTY(Get, *handle = device, handle, hipDevice_t *handle)
__ANYWARP_PROPERTY(GetName, snprintf(name, length, "%s", all.name), name && length > 0, char *name, int length)
__ANYWARP_PROPERTY(GetUuid, *uuid = all.uuid, uuid, hipUUID *uuid)
__ANYWARP_PROPERTY(TotalMem, *bytes = all.totalGlobalMem, bytes, size_t *bytes)
#undef __ANYWARP_PROPERTY

static __inline__ int hipGetStreamDeviceId(cudaStream_t stream) {
  int device;
  return cudaStreamGetDevice(stream, &device) ? -1 : device;
}

/* Atomics on device memory are coherent whichever of these is asked for. */
#define hipDeviceMallocDefault 0
#define hipDeviceMallocFinegrained 1
#define hipDeviceMallocUncached 3
#define hipExtMallocWithFlags(pointer, bytes, flags) cudaMalloc(pointer, bytes)

/* HIP's NVIDIA platform has these conversions. Here the types are the same. */
#define hipCUDAErrorTohipError(error) (error)
#define hipErrorToCudaError(error) (error)
#define hipMemcpyKindToCudaMemcpyKind(kind) (kind)

#ifdef __cplusplus
template <class _T> inline cudaError_t hipHostMalloc(_T **pointer, size_t bytes, unsigned int flags = 0) {
  return cudaHostAlloc((void **)pointer, bytes, flags);
}

struct hipDeviceArch_t {
  unsigned hasGlobalInt32Atomics : 1, hasGlobalFloatAtomicExch : 1, hasSharedInt32Atomics : 1;
  unsigned hasSharedFloatAtomicExch : 1, hasFloatAtomicAdd : 1, hasGlobalInt64Atomics : 1, hasSharedInt64Atomics : 1;
  unsigned hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1, hasWarpShuffle : 1, hasFunnelShift : 1;
  unsigned hasThreadFenceSystem : 1, hasSyncThreadsExt : 1, hasSurfaceFuncs : 1, has3dGrid : 1;
  unsigned hasDynamicParallelism : 1;
};

struct hipDeviceProp_t : cudaDeviceProp {
  char gcnArchName[256];
  size_t maxSharedMemoryPerMultiProcessor;
  int clockInstructionRate, isLargeBar, asicRevision;
  hipDeviceArch_t arch;
};

inline cudaError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  if (cudaError_t error = cudaGetDeviceProperties(properties, device)) return error;
  snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "sm_%d%d", properties->major, properties->minor);
  properties->maxSharedMemoryPerMultiProcessor = properties->sharedMemPerMultiprocessor;
  properties->clockInstructionRate = properties->clockRate;
  properties->isLargeBar = properties->asicRevision = 0;
  properties->arch = hipDeviceArch_t{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0};
  return cudaSuccess;
}
#else
#define hipHostMalloc cudaHostAlloc
#define hipGetDeviceProperties cudaGetDeviceProperties
typedef struct cudaDeviceProp hipDeviceProp_t;
#endif
#define hipChooseDevice cudaChooseDevice

#endif
