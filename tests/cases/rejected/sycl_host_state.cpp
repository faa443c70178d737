// A kernel must not see a private copy of a variable that the host changes, nor call what only the host has.
// Message names: sycl_host_state.cpp:12
// Message names: cannot use the global variable `scale`
// Message names: `rand` is not defined
#include <sycl/sycl.hpp>

int scale = 1;

int main() {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(1, q);
  q.single_task([=] { *out = scale * rand(); });
}
