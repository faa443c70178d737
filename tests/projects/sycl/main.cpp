#include "squares.h"

int main() {
  sycl::queue q;
  sycl::buffer<int> values(16);
  q.submit([&](sycl::handler &h) { h.parallel_for(16, [a = sycl::accessor(values, h)](auto i) { a[i] = 1; }); });
  add_squares(q, values, 4);
  try {
    add_squares(q, values, 8);
  } catch (const sycl::exception &error) {
    sycl::host_accessor a(values);
    printf("total %d, refused %d\n", std::accumulate(a.begin(), a.end(), 0), error.code() == sycl::errc::nd_range);
  }
}
