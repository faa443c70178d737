#pragma once
#include <sycl/sycl.hpp>

SYCL_EXTERNAL int triple(int value);
void mark_from_afar(sycl::queue &q, int *out);
