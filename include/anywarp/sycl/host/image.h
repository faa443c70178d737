// Images are not supported. Their classes are declared, so that a program which uses one is told so.
#pragma once

#define __ANYWARP_REFUSED __attribute__((__unavailable__("anywarp does not support SYCL images; use a buffer or USM")))

namespace sycl {
template <int Dimensions = 1, class Allocator = void> class __ANYWARP_REFUSED image;
template <int Dimensions = 1, class Allocator = void> class __ANYWARP_REFUSED unsampled_image;
template <int Dimensions = 1, class Allocator = void> class __ANYWARP_REFUSED sampled_image;
template <class T, int Dimensions, auto...> class __ANYWARP_REFUSED unsampled_image_accessor;
template <class T, int Dimensions, auto...> class __ANYWARP_REFUSED sampled_image_accessor;
template <class T, int Dimensions, auto...> class __ANYWARP_REFUSED host_unsampled_image_accessor;
template <class T, int Dimensions> class __ANYWARP_REFUSED host_sampled_image_accessor;
struct __ANYWARP_REFUSED image_sampler;
class __ANYWARP_REFUSED sampler;
} // namespace sycl

#undef __ANYWARP_REFUSED
