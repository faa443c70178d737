// tex1D, tex2D and the other fetches through a texture object.
#pragma once

#include <anywarp/texture/sample.h>

// Each fetch either returns its value or stores it through a leading pointer.
#define __ANYWARP_LIST(...) __VA_ARGS__
#define __ANYWARP_FETCH(name, parameters, ...)                                                          \
  template <class _T> __ANYWARP_DEVICE _T name(cudaTextureObject_t object, __ANYWARP_LIST parameters) { \
    using namespace __anywarp;                                                                          \
    texture_view texture(object);                                                                       \
    __VA_ARGS__;                                                                                        \
  }                                                                                                     \
  template <class _T, class... _Arguments>                                                              \
  __ANYWARP_DEVICE void name(_T *result, cudaTextureObject_t object, _Arguments... arguments) {         \
    *result = name<_T>(object, arguments...);                                                           \
  }

// `locate` defines `at` and `slice`.
#define __ANYWARP_FETCHES(name, axes, parameters, locate)                                                       \
  __ANYWARP_FETCH(name, parameters, __ANYWARP_LIST locate; return sample<_T, axes>(texture, at, slice).value()) \
  __ANYWARP_FETCH(name##Lod, (__ANYWARP_LIST parameters, float level), __ANYWARP_LIST locate;                   \
                  return sample_level<_T, axes>(object, at, slice, level).value())
#define __ANYWARP_GRADIENT_FETCHES(name, axes, parameters, locate, gradient)                                      \
  __ANYWARP_FETCHES(name, axes, parameters, locate)                                                               \
  __ANYWARP_FETCH(name##Grad, (__ANYWARP_LIST parameters, gradient per_x, gradient per_y), __ANYWARP_LIST locate; \
                  float level = level_of(texture, to_bits<float4>(per_x), to_bits<float4>(per_y));                \
                  return sample_level<_T, axes>(object, at, slice, level).value())

__ANYWARP_GRADIENT_FETCHES(tex1D, 1, (float x), (float3 at = {x, 0, 0}; int slice = 0), float)
__ANYWARP_GRADIENT_FETCHES(tex2D, 2, (float x, float y), (float3 at = {x, y, 0}; int slice = 0), float2)
__ANYWARP_GRADIENT_FETCHES(tex3D, 3, (float x, float y, float z), (float3 at = {x, y, z}; int slice = 0), float4)
__ANYWARP_GRADIENT_FETCHES(tex1DLayered, 1, (float x, int slice), (float3 at = {x, 0, 0}), float)
__ANYWARP_GRADIENT_FETCHES(tex2DLayered, 2, (float x, float y, int slice), (float3 at = {x, y, 0}), float2)
__ANYWARP_FETCHES(texCubemap, 2, (float x, float y, float z),
                  (cube_point point(x, y, z); float3 at = point.at; int slice = point.face))
__ANYWARP_FETCHES(texCubemapLayered, 2, (float x, float y, float z, int layer),
                  (cube_point point(x, y, z); float3 at = point.at;
                   int slice = 6 * clamp_index(layer, texture.size(2) / 6) + point.face))

// Linear memory has no filtering, and reads as zero outside its bounds.
__ANYWARP_FETCH(tex1Dfetch, (int x), if (unsigned(x) >= unsigned(texture.size(0))) return _T{};
                return read_texel<_T>(texture, is_direct<_T>(texture), x, 0).value())

// One channel of each of the four texels that linear filtering would blend.
__ANYWARP_FETCH(
    tex2Dgather, (float x, float y, int channel = 0), footprint<2> around(texture, {x, y, 0}, 0, true);
    auto one = [&](int which) { return around.corner<_T>(texture, false, which).channels[channel]; };
    return _T{one(2), one(3), one(1), one(0)})

#undef __ANYWARP_GRADIENT_FETCHES
#undef __ANYWARP_FETCHES
#undef __ANYWARP_FETCH
#undef __ANYWARP_LIST
