#pragma once
#include <sycl/sycl.hpp>

using sycl::ext::oneapi::experimental::device_global;

inline device_global<int> calls;
extern SYCL_EXTERNAL int triple(int value);
void mark_from_afar(sycl::queue &q, int *out);
