// Passes a buffer and an event from each device to the next. The output is the same however many devices there are.
#include <sycl/sycl.hpp>

int main() {
  std::vector<sycl::queue> queues{sycl::queue(sycl::gpu_selector_v), sycl::queue(sycl::cpu_selector_v)};
  for (const sycl::platform &platform : sycl::platform::get_platforms())
    for (const sycl::device &device : platform.get_devices()) queues.emplace_back(device);

  constexpr size_t N = 1 << 15;
  std::vector<int> given(N);
  sycl::buffer<int> with_memory(given), without(N);
  sycl::event last;
  queues[0].submit([&](sycl::handler &h) { h.fill(sycl::accessor(without, h, sycl::write_only, sycl::no_init), 0); });
  for (size_t round = 0; round < 12; ++round) {
    last = queues[round % queues.size()].submit([&](sycl::handler &h) {
      h.depends_on(last);
      sycl::accessor a(with_memory, h), b(without, h);
      h.parallel_for(N, [=](size_t i) { a[i] = 2 * b[i] + i, b[i] += a[i] % 7 + 1; });
    });
  }
  printf("%d %d\n", sycl::host_accessor(with_memory)[N - 1], sycl::host_accessor(without)[N - 2]);
}
