// Checks the error code of each thing that the runtime refuses, and that the queue works afterwards.
#include <sycl/sycl.hpp>

class Pictures;

template <size_t... Sizes> struct Shaped {
  int *out;
  [[sycl::reqd_work_group_size(Sizes...), sycl::work_group_size_hint(Sizes...)]] void
  operator()(sycl::nd_item<sizeof...(Sizes)>) const {}
};

[[sycl::device_has(sycl::aspect::image)]] int needs_images() { return 1; }

template <class Action> void attempt(const char *label, Action action) {
  const char *names[] = {"",
                         "runtime",
                         "kernel",
                         "accessor",
                         "nd_range",
                         "event",
                         "kernel_argument",
                         "build",
                         "invalid",
                         "memory_allocation",
                         "platform",
                         "profiling",
                         "feature_not_supported",
                         "kernel_not_supported"};
  try {
    action();
    printf("%s: accepted\n", label);
  } catch (const sycl::exception &e) {
    printf("%s: %s\n", label, names[e.code().value()]);
  }
}

int main() {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(1, q);
  auto plain = [=](sycl::nd_item<1>) {};
  sycl::nd_range<1> warp(32, 32);
  sycl::buffer<int> buffer(4);

  attempt("uneven groups", [&] { q.parallel_for(sycl::nd_range<1>(10, 4), plain); });
  attempt("large groups", [&] { q.parallel_for(sycl::nd_range<1>(1 << 20, 1 << 20), plain); });
  attempt("beyond int", [&] { q.parallel_for(sycl::nd_range<1>(size_t(1) << 32, 32), plain); });
  attempt("the required shape", [&] { q.parallel_for(sycl::nd_range<2>({4, 8}, {1, 8}), Shaped<1, 8>{out}); });
  attempt("other dimensions",
          [&] { q.parallel_for(warp, [](sycl::nd_item<1>) [[sycl::reqd_work_group_size(1, 32)]] {}); });
  attempt("with local memory", [&] {
    q.parallel_for(warp, [=](sycl::nd_item<1> it) [[sycl::reqd_work_group_size(16)]] {
      *out = *sycl::ext::oneapi::group_local_memory<int>(it.get_group(), 1);
    });
  });
  attempt("hierarchical", [&] {
    q.submit([](sycl::handler &h) {
      h.parallel_for_work_group(sycl::range(1), sycl::range(8),
                                [](sycl::group<1>) [[sycl::reqd_work_group_size(4)]] {});
    });
  });
  attempt("sub-groups of 32", [&] { q.parallel_for(warp, [](sycl::nd_item<1>) [[sycl::reqd_sub_group_size(32)]] {}); });
  attempt("sub-groups of 5", [&] { q.parallel_for(warp, [](sycl::nd_item<1>) [[sycl::reqd_sub_group_size(5)]] {}); });
  attempt("a callee's aspect", [&] { q.single_task<Pictures>([=] { *out = needs_images(); }); });
  attempt("two actions", [&] { q.submit([&](sycl::handler &h) { h.memset(out, 0, 4), h.memset(out, 0, 4); }); });
  attempt("a long copy", [&] { q.memset(out, 0, 1 << 20); });
  attempt("a long accessor", [&] { sycl::host_accessor(buffer, sycl::range(3), sycl::id(2)); });
  attempt("no require", [&] { q.single_task([a = sycl::accessor(buffer)] { a[0] = 1; }); });
  attempt("local memory", [&] {
    q.submit([&](sycl::handler &h) { sycl::local_accessor<int>(1 << 28, h), h.parallel_for(warp, plain); });
  });
  attempt("no profiling", [&] { q.memset(out, 0, 4).get_profiling_info<sycl::info::event_profiling::command_end>(); });
  attempt("accelerator", [&] { sycl::queue(sycl::accelerator_selector_v).wait(); });
  attempt("a bundle", [&] { sycl::get_kernel_bundle<Pictures, sycl::bundle_state::executable>(q.get_context()); });

  q.wait();
  q.single_task<class Last>([=] { *out = 42; }).wait();
  auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(q.get_context());
  auto shape =
      bundle.get_kernel<Shaped<1, 8>>().get_info<sycl::info::kernel_device_specific::work_group_size>(q.get_device());
  printf("afterwards: %d, in the bundle: %d %d, %zu\n", *out, bundle.has_kernel<Last>(), bundle.has_kernel<Pictures>(),
         shape);
  sycl::free(out, q);
}
