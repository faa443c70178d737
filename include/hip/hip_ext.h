// AMD's launch that records an event on each side of the kernel.
#pragma once

#include <hip/hip_runtime.h>

// Lets the kernel overtake earlier work, which it need not do.
#define hipExtAnyOrderLaunch 1

inline cudaError_t hipExtLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                                      cudaStream_t stream, cudaEvent_t start, cudaEvent_t stop, int) {
  cudaError_t error = start ? cudaEventRecord(start, stream) : cudaSuccess;
  if (!error) error = cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
  return stop && !error ? cudaEventRecord(stop, stream) : error;
}

template <class... _Parameters, class... _Arguments>
void hipExtLaunchKernelGGL(void (*kernel)(_Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                           cudaStream_t stream, cudaEvent_t start, cudaEvent_t stop, int flags,
                           _Arguments &&...arguments) {
  [&](_Parameters... converted) {
    void *addresses[] = {(void *)__builtin_addressof(converted)..., nullptr};
    hipExtLaunchKernel((const void *)kernel, grid, block, addresses, shared_bytes, stream, start, stop, flags);
  }(static_cast<_Arguments &&>(arguments)...);
}
