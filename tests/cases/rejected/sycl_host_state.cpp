// A kernel must not see a private copy of a variable that the host changes, nor the host's stack or C library.
// Message names: sycl_host_state.cpp:13
// Message names: cannot use the global variable `scale`
// Message names: `rand` is not defined
// Message names: sycl_host_state.cpp:14: error: a SYCL kernel cannot capture `out` by reference
#include <sycl/sycl.hpp>

int scale = 1;

int main() {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(1, q);
  q.single_task([=] { *out = scale * rand(); });
  q.single_task([&] { *out = 1; });
}
