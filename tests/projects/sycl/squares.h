#pragma once
#include <sycl/sycl.hpp>

SYCL_EXTERNAL int square(int value);
void add_squares(sycl::queue &q, sycl::buffer<int> &values, size_t group);
