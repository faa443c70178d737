// The part of SYCL that kernels are written in, which needs no queue or handler.
#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <functional>
#include <iosfwd>
#include <iterator>
#include <limits>
#include <new>
#include <utility>

#include <anywarp/sycl/config.h>
#ifndef __SYCL_DEVICE_ONLY__
#include <anywarp/wide_math.h>
#endif

// What __ANYWARP_SYCL_INLINE says, for every function below. So these files include no system header themselves.
#ifdef __SYCL_DEVICE_ONLY__
#pragma clang attribute push(__attribute__((__always_inline__)), apply_to = function)
#pragma clang attribute push(__attribute__((__nodebug__)), apply_to = hasType(functionType))
#endif

#include <anywarp/sycl/index/id.h>
#include <anywarp/sycl/index/item.h>

#include <anywarp/sycl/types/multi_ptr.h>
#include <anywarp/sycl/types/span.h>
#include <anywarp/sycl/types/small_float.h>
#include <anywarp/sycl/types/elementwise.h>
#include <anywarp/sycl/types/convert.h>
#include <anywarp/sycl/types/vec.h>
#include <anywarp/sycl/types/marray.h>

#include <anywarp/sycl/math/generic.h>
#include <anywarp/sycl/math/real.h>
#include <anywarp/sycl/math/integer.h>
#include <anywarp/sycl/math/geometric.h>
#include <anywarp/sycl/math/relational.h>

#include <anywarp/sycl/atomic/atomic_ref.h>
#include <anywarp/sycl/atomic/legacy.h>

#include <anywarp/sycl/groups/hardware.h>
#include <anywarp/sycl/groups/group.h>
#include <anywarp/sycl/index/nd_item.h>
#include <anywarp/sycl/groups/functional.h>
#include <anywarp/sycl/groups/exchange.h>
#include <anywarp/sycl/groups/algorithms.h>

#include <anywarp/sycl/oneapi/kernels.h>
#include <anywarp/sycl/oneapi/sub_group_mask.h>

#ifdef __SYCL_DEVICE_ONLY__
#pragma clang attribute pop
#pragma clang attribute pop
#endif
