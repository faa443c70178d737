// Message names: anywarp does not support SYCL images
#include <sycl/sycl.hpp>

void fill(sycl::unsampled_image<2> &image);
