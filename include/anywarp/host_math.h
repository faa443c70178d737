// The functions of CUDA's math library that the C library lacks, for host code.
#pragma once

#include <type_traits>
#include <anywarp/wide_math.h>

namespace __anywarp {

template <class _T> using only_float = typename std::enable_if<std::is_same<_T, float>::value>::type;

} // namespace __anywarp

// Templates, so that they give way to a newer C library's functions, or to a program's own.
#define __ANYWARP_HOST_FUNCTION(name)                                                             \
  __ANYWARP_REPLACEABLE __host__ double name(double x) { return __anywarp::host_math::name(x); }  \
  __ANYWARP_REPLACEABLE __host__ float name##f(float x) { return __anywarp::host_math::name(x); } \
  template <class _Float, class = __anywarp::only_float<_Float>> __host__ float name(_Float x) { return name##f(x); }
__ANYWARP_HOST_FUNCTION(rsqrt)
__ANYWARP_HOST_FUNCTION(rcbrt)
__ANYWARP_HOST_FUNCTION(sinpi)
__ANYWARP_HOST_FUNCTION(cospi)
__ANYWARP_HOST_FUNCTION(normcdf)
__ANYWARP_HOST_FUNCTION(normcdfinv)
__ANYWARP_HOST_FUNCTION(erfinv)
__ANYWARP_HOST_FUNCTION(erfcinv)
__ANYWARP_HOST_FUNCTION(erfcx)
#undef __ANYWARP_HOST_FUNCTION

template <class _Real> __host__ void sincospi(_Real x, _Real *sine, _Real *cosine) {
  *sine = sinpi(x), *cosine = cospi(x);
}
__ANYWARP_REPLACEABLE __host__ void sincospif(float x, float *sine, float *cosine) { sincospi(x, sine, cosine); }
__ANYWARP_REPLACEABLE __host__ void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

#define __ANYWARP_HOST_EXTREMES(prefix, type)                                               \
  __ANYWARP_REPLACEABLE __host__ type prefix##min(type a, type b) { return b < a ? b : a; } \
  __ANYWARP_REPLACEABLE __host__ type prefix##max(type a, type b) { return a < b ? b : a; }
__ANYWARP_HOST_EXTREMES(u, unsigned)
__ANYWARP_HOST_EXTREMES(ll, long long)
__ANYWARP_HOST_EXTREMES(ull, unsigned long long)
#undef __ANYWARP_HOST_EXTREMES
