// Included ahead of every CUDA and HIP file, in both passes, as nvcc includes cuda_runtime.h.
#pragma once
#pragma clang system_header

#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#endif
// CCCL and clang's own headers read the toolkit's version from this, without including cuda.h.
#define CUDA_VERSION 13000
// clang always allows what nvcc puts behind --extended-lambda and --expt-relaxed-constexpr.
#ifndef __CUDACC_EXTENDED_LAMBDA__
#define __CUDACC_EXTENDED_LAMBDA__ 1
#endif
#ifndef __CUDACC_RELAXED_CONSTEXPR__
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#endif

// Our NVTX ranges do nothing, so CCCL need not parse its own.
#define CCCL_DISABLE_NVTX
// The CCCL we use is newer than CUDA 13.0's, and deprecates thrust::plus and much else that nvcc takes quietly.
#define CCCL_IGNORE_DEPRECATED_API

// Thrust 1.x uses these, and nvcc says nothing.
#pragma clang diagnostic ignored "-Wdeprecated-builtins"

// Must precede <cmath>: its constexpr overloads would otherwise claim the device side too.
#include <__clang_cuda_math_forward_declares.h>

// Our headers name each other by relative path, since a project may have its own vector_types.h or cuda.h.
#include "../host_defines.h"

#include <anywarp/device/libc.h>
#include "../cuda_runtime.h"

#include <anywarp/device/builtin_variables.h>
#include <anywarp/device/bits.h>
#include <anywarp/device/integer.h>
#include <anywarp/device/packed_integer.h>
#include <anywarp/device/math.h>
#include <anywarp/device/min_max.h>
#include <anywarp/leniency.h>
#include <anywarp/host_math.h>
#include <anywarp/device/memory.h>
#include <anywarp/device/atomic.h>
#include <anywarp/device/ordered_atomic.h>
#include <anywarp/device/block.h>
#include <anywarp/device/cluster.h>
#include <anywarp/device/warp.h>
#include <anywarp/device/dynamic_parallelism.h>
#include <anywarp/texture/fetch.h>
#include <anywarp/texture/reference.h>
#include <anywarp/texture/surface.h>

// nvcc includes this under --extended-lambda, and programs lean on that.
#ifdef __ANYWARP_WITH_FUNCTIONAL__
#include <functional>
#endif

#ifdef __ANYWARP_HIP__
// Programs write `namespace cub = hipcub`, so CUB must not be declared directly in the global namespace.
#if !defined(CUB_WRAPPED_NAMESPACE) && !defined(THRUST_CUB_WRAPPED_NAMESPACE)
#define CUB_WRAPPED_NAMESPACE __anywarp_hip
namespace __anywarp_hip {}
using namespace __anywarp_hip;
#endif
#include <hip/hip_runtime.h>
#endif
