#include "squares.h"

void add_squares(sycl::queue &q, sycl::buffer<int> &values, size_t group) {
  q.submit([&](sycl::handler &h) {
    sycl::accessor a(values, h);
    h.parallel_for<class Squares>(sycl::nd_range<2>({2, 8}, {1, group}),
                                  [=](sycl::nd_item<2> it) [[sycl::reqd_work_group_size(1, 4)]] {
                                    a[it.get_global_linear_id()] += square(it.get_global_linear_id());
                                  });
  });
}
