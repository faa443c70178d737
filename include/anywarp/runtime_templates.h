// The C++ overloads of the runtime API, and the older signatures that programs still use.
#pragma once

#include "../cuda_runtime_api.h"

#ifdef __cplusplus
extern "C++" {

// Allocation into a typed pointer
template <class T> inline cudaError_t cudaMalloc(T **devPtr, size_t size) {
  return ::cudaMalloc((void **)(void *)devPtr, size);
}
template <class T>
inline cudaError_t cudaMallocManaged(T **devPtr, size_t size, unsigned int flags = cudaMemAttachGlobal) {
  return ::cudaMallocManaged((void **)(void *)devPtr, size, flags);
}
template <class T> inline cudaError_t cudaHostAlloc(T **ptr, size_t size, unsigned int flags) {
  return ::cudaHostAlloc((void **)(void *)ptr, size, flags);
}
template <class T> inline cudaError_t cudaMallocHost(T **ptr, size_t size, unsigned int flags = 0) {
  return ::cudaHostAlloc((void **)(void *)ptr, size, flags);
}
template <class T> inline cudaError_t cudaMallocPitch(T **devPtr, size_t *pitch, size_t width, size_t height) {
  return ::cudaMallocPitch((void **)(void *)devPtr, pitch, width, height);
}
template <class T> inline cudaError_t cudaHostGetDevicePointer(T **devPtr, void *ptr, unsigned int flags) {
  return ::cudaHostGetDevicePointer((void **)(void *)devPtr, ptr, flags);
}
template <class T> inline cudaError_t cudaMallocAsync(T **devPtr, size_t size, cudaStream_t stream) {
  return ::cudaMallocAsync((void **)(void *)devPtr, size, stream);
}
template <class T>
inline cudaError_t cudaMallocAsync(T **devPtr, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return ::cudaMallocFromPoolAsync((void **)(void *)devPtr, size, pool, stream);
}
template <class T>
inline cudaError_t cudaMallocFromPoolAsync(T **devPtr, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return ::cudaMallocFromPoolAsync((void **)(void *)devPtr, size, pool, stream);
}

// Symbols, named by the variable itself
#define __ANYWARP_SYMBOL(symbol) ((const void *)__builtin_addressof(symbol))
template <class T>
inline cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *src, size_t count, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return ::cudaMemcpyToSymbol(__ANYWARP_SYMBOL(symbol), src, count, offset, kind);
}
template <class T>
inline cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *src, size_t count, size_t offset = 0,
                                           cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  return ::cudaMemcpyToSymbolAsync(__ANYWARP_SYMBOL(symbol), src, count, offset, kind, stream);
}
template <class T>
inline cudaError_t cudaMemcpyFromSymbol(void *dst, const T &symbol, size_t count, size_t offset = 0,
                                        cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return ::cudaMemcpyFromSymbol(dst, __ANYWARP_SYMBOL(symbol), count, offset, kind);
}
template <class T>
inline cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const T &symbol, size_t count, size_t offset = 0,
                                             cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  return ::cudaMemcpyFromSymbolAsync(dst, __ANYWARP_SYMBOL(symbol), count, offset, kind, stream);
}
template <class T> inline cudaError_t cudaGetSymbolAddress(void **devPtr, const T &symbol) {
  return ::cudaGetSymbolAddress(devPtr, __ANYWARP_SYMBOL(symbol));
}
template <class T> inline cudaError_t cudaGetSymbolSize(size_t *size, const T &symbol) {
  return ::cudaGetSymbolSize(size, __ANYWARP_SYMBOL(symbol));
}
#define __ANYWARP_LIST(...) __VA_ARGS__
#define __ANYWARP_SYMBOL_NODE(name, parameters, arguments)                                                        \
  template <class T>                                                                                              \
  inline cudaError_t name##ToSymbol(__ANYWARP_LIST parameters, const T &symbol, const void *src, size_t bytes,    \
                                    size_t offset, cudaMemcpyKind kind) {                                         \
    return ::name##ToSymbol(__ANYWARP_LIST arguments, __ANYWARP_SYMBOL(symbol), src, bytes, offset, kind);        \
  }                                                                                                               \
  template <class T>                                                                                              \
  inline cudaError_t name##FromSymbol(__ANYWARP_LIST parameters, void *dst, const T &symbol, size_t bytes,        \
                                      size_t offset, cudaMemcpyKind kind) {                                       \
    return ::name##FromSymbol(__ANYWARP_LIST arguments, dst, __ANYWARP_SYMBOL(symbol), bytes, offset, kind);      \
  }
__ANYWARP_SYMBOL_NODE(cudaGraphAddMemcpyNode,
                      (cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count),
                      (node, graph, after, count))
__ANYWARP_SYMBOL_NODE(cudaGraphMemcpyNodeSetParams, (cudaGraphNode_t node), (node))
__ANYWARP_SYMBOL_NODE(cudaGraphExecMemcpyNodeSetParams, (cudaGraphExec_t exec, cudaGraphNode_t node), (exec, node))
#undef __ANYWARP_SYMBOL_NODE
#undef __ANYWARP_LIST
#undef __ANYWARP_SYMBOL

// Kernels, named by a typed pointer
template <class T>
inline cudaError_t cudaLaunchKernel(T *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem = 0,
                                    cudaStream_t stream = 0) {
  return ::cudaLaunchKernel((const void *)func, gridDim, blockDim, args, sharedMem, stream);
}
template <class T>
inline cudaError_t cudaLaunchCooperativeKernel(T *func, dim3 gridDim, dim3 blockDim, void **args,
                                               size_t sharedMem = 0, cudaStream_t stream = 0) {
  return ::cudaLaunchCooperativeKernel((const void *)func, gridDim, blockDim, args, sharedMem, stream);
}
template <class... Parameters>
inline cudaError_t __anywarp_launch_converted(const cudaLaunchConfig_t *config, const void *func,
                                              Parameters... arguments) {
  void *addresses[] = {(void *)__builtin_addressof(arguments)..., nullptr};
  return ::cudaLaunchKernelExC(config, func, addresses);
}
template <class... Parameters, class... Arguments>
inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                                      Arguments &&...arguments) {
  return __anywarp_launch_converted<Parameters...>(config, (const void *)kernel,
                                                   static_cast<Arguments &&>(arguments)...);
}
template <class T> inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *func) {
  return ::cudaFuncGetAttributes(attributes, (const void *)func);
}
template <class T> inline cudaError_t cudaFuncSetAttribute(T *func, cudaFuncAttribute attr, int value) {
  return ::cudaFuncSetAttribute((const void *)func, attr, value);
}
template <class T> inline cudaError_t cudaFuncSetCacheConfig(T *func, cudaFuncCache config) {
  return ::cudaFuncSetCacheConfig((const void *)func, config);
}
template <class T> inline cudaError_t cudaFuncSetSharedMemConfig(T *func, cudaSharedMemConfig config) {
  return ::cudaFuncSetSharedMemConfig((const void *)func, config);
}
template <class T> inline cudaError_t cudaFuncGetName(const char **name, T *func) {
  return ::cudaFuncGetName(name, (const void *)func);
}

// Occupancy
template <class T>
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T func, int blockSize, size_t shared) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)func, blockSize, shared);
}
template <class T>
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, T func, int blockSize,
                                                                          size_t shared, unsigned int flags) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void *)func, blockSize, shared, flags);
}
template <class T>
inline cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, T *func, int blocks, int blockSize) {
  return ::cudaOccupancyAvailableDynamicSMemPerBlock(bytes, (const void *)func, blocks, blockSize);
}

// The block size that keeps the most threads resident, and the smallest grid that then fills the device.
template <class SharedBytes, class T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *minGridSize, int *blockSize, T func,
                                                                  SharedBytes sharedBytes, int blockSizeLimit = 0) {
  if (!minGridSize || !blockSize) return cudaErrorInvalidValue;
  int device, multiprocessors;
  cudaFuncAttributes attributes;
  if (cudaError_t error = ::cudaFuncGetAttributes(&attributes, (const void *)func)) return error;
  if (cudaError_t error = ::cudaGetDevice(&device)) return error;
  if (cudaError_t error = ::cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device))
    return error;
  int largest = attributes.maxThreadsPerBlock, bestSize = 0, bestBlocks = 0;
  if (blockSizeLimit > 0 && blockSizeLimit < largest) largest = blockSizeLimit;
  for (int size = largest; size > 0; size = (size - 1) / 32 * 32) {
    int blocks;
    if (cudaError_t error =
            ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, (const void *)func, size, sharedBytes(size)))
      return error;
    if (blocks * size > bestBlocks * bestSize) {
      bestSize = size;
      bestBlocks = blocks;
    }
  }
  *minGridSize = bestBlocks * multiprocessors;
  *blockSize = bestSize;
  return cudaSuccess;
}
template <class SharedBytes, class T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int *minGridSize, int *blockSize, T func,
                                                                           SharedBytes sharedBytes,
                                                                           int blockSizeLimit = 0, unsigned int = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(minGridSize, blockSize, func, sharedBytes, blockSizeLimit);
}
template <class T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int *minGridSize, int *blockSize, T func, size_t shared = 0,
                                                      int blockSizeLimit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
      minGridSize, blockSize, func, [shared](int) { return shared; }, blockSizeLimit);
}
template <class T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int *minGridSize, int *blockSize, T func,
                                                               size_t shared = 0, int blockSizeLimit = 0,
                                                               unsigned int = 0) {
  return cudaOccupancyMaxPotentialBlockSize(minGridSize, blockSize, func, shared, blockSizeLimit);
}

// Channel formats. A type that no texture can hold has none.
template <class T> inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  return cudaCreateChannelDesc(0, 0, 0, 0, cudaChannelFormatKindNone);
}
inline cudaChannelFormatDesc __anywarp_channels(int count, int bits, cudaChannelFormatKind kind) {
  return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind);
}
#define __ANYWARP_FORMAT(type, count, kind)                                                                            \
  template <> inline cudaChannelFormatDesc cudaCreateChannelDesc<type>() {                                             \
    return __anywarp_channels(count, sizeof(type) * 8 / count, cudaChannelFormatKind##kind);                           \
  }
#define __ANYWARP_FORMATS(scalar, vector, kind)                                                                        \
  __ANYWARP_FORMAT(scalar, 1, kind)                                                                                    \
  __ANYWARP_FORMAT(vector##1, 1, kind) __ANYWARP_FORMAT(vector##2, 2, kind) __ANYWARP_FORMAT(vector##4, 4, kind)
__ANYWARP_FORMAT(char, 1, Signed)
__ANYWARP_FORMATS(signed char, char, Signed)
__ANYWARP_FORMATS(unsigned char, uchar, Unsigned)
__ANYWARP_FORMATS(short, short, Signed)
__ANYWARP_FORMATS(unsigned short, ushort, Unsigned)
__ANYWARP_FORMATS(int, int, Signed)
__ANYWARP_FORMATS(unsigned int, uint, Unsigned)
__ANYWARP_FORMATS(float, float, Float)
#undef __ANYWARP_FORMATS
#undef __ANYWARP_FORMAT
inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return __anywarp_channels(1, 16, cudaChannelFormatKindFloat); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return __anywarp_channels(2, 16, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return __anywarp_channels(4, 16, cudaChannelFormatKindFloat);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned int flags) {
  return ::cudaEventCreateWithFlags(event, flags);
}

// Signatures from before CUDA 13
inline cudaMemLocation __anywarp_location(int device) {
  cudaMemLocation location = {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
  return location;
}
inline cudaError_t cudaMemAdvise(const void *devPtr, size_t count, cudaMemoryAdvise advice, int device) {
  return ::cudaMemAdvise(devPtr, count, advice, __anywarp_location(device));
}
inline cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, int device, cudaStream_t stream = 0) {
  return ::cudaMemPrefetchAsync(devPtr, count, __anywarp_location(device), 0, stream);
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, cudaGraphNode_t *, char *, size_t) {
  return ::cudaGraphInstantiate(exec, graph, 0);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphNode_t *errorNode,
                                       cudaGraphExecUpdateResult *result) {
  cudaGraphExecUpdateResultInfo info = {cudaGraphExecUpdateError, nullptr, nullptr};
  cudaError_t error = ::cudaGraphExecUpdate(exec, graph, &info);
  if (errorNode) *errorNode = info.errorNode;
  if (result) *result = info.result;
  return error;
}
inline cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus *status,
                                               unsigned long long *id = 0, cudaGraph_t *graph = 0,
                                               const cudaGraphNode_t **dependencies = 0, size_t *count = 0) {
  return ::cudaStreamGetCaptureInfo(stream, status, id, graph, dependencies, nullptr, count);
}
inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus *status,
                                            unsigned long long *id, cudaGraph_t *graph,
                                            const cudaGraphNode_t **dependencies, size_t *count) {
  return cudaStreamGetCaptureInfo_v2(stream, status, id, graph, dependencies, count);
}
inline cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *dependencies, size_t count,
                                                       unsigned int flags = 0) {
  return ::cudaStreamUpdateCaptureDependencies(stream, dependencies, nullptr, count, flags);
}
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                            size_t count) {
  return ::cudaGraphAddDependencies(graph, from, to, nullptr, count);
}
inline cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                               const cudaGraphNode_t *to, size_t count) {
  return ::cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}
inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count) {
  return ::cudaGraphGetEdges(graph, from, to, nullptr, count);
}
inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
  return ::cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}
inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
  return ::cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}
}
#endif
