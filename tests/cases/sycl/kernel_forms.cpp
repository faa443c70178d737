// Checks each way to launch a kernel, the C++ library inside kernels, and a second file's functions and kernels.
// Flags: -O2 -std=c++20 include/external.cpp
#include <complex>
#include <immintrin.h>

#include "include/external.h"

constexpr sycl::specialization_id<int> factor(2);
constexpr sycl::specialization_id<std::array<float, 3>> weights(std::array<float, 3>{1, 2, 3});
device_global<const int[4]> primes{2, 3, 5, 7};
static device_global<int[2]> own;

// Only the host can do these.
thread_local std::string host_only;
long double host_sum(__m128 v) {
  asm volatile("pause");
  if (host_only.empty()) throw std::runtime_error("none");
  return _mm_cvtss_f32(v) + typeid(v).name()[0];
}

// The other file has its own function and variable of these names, and its own kernel.
static void mark(sycl::queue &q, int *out) {
  q.single_task([=] { out[0] = triple(primes[out[0]]) + own[1], calls += 1; });
}

template <int D> void covers(sycl::queue &q, sycl::range<D> all) {
  int *out = sycl::malloc_device<int>(all.size(), q);
  q.memset(out, 0, all.size() * sizeof(int));
  q.parallel_for(all, [=](auto &it) { out[it.get_linear_id()] += it.get_linear_id() % 1000 + 1; });
  std::vector<int> copy(all.size());
  q.copy(out, copy.data(), all.size()).wait();
  size_t right = 0;
  for (size_t i = 0; i < all.size(); ++i) right += copy[i] == int(i % 1000 + 1);
  printf("%d dimensions: %zu of %zu\n", D, right, all.size());
  sycl::free(out, q);
}

int main() {
  sycl::queue q(sycl::gpu_selector_v, sycl::property::queue::in_order());
  covers(q, sycl::range(0));
  covers(q, sycl::range(1001));
  covers(q, sycl::range(70, 3));
  covers(q, sycl::range(3, 5, 67));

  int *out = sycl::malloc_shared<int>(8, q);
  float *real = sycl::malloc_shared<float>(8, q);
  auto show = [&](const char *label, int count) {
    q.wait();
    printf("%s:", label);
    for (int i = 0; i < count; ++i) printf(" %d", std::exchange(out[i], 0));
    puts("");
  };
  std::fill_n(out, 8, 0);

  q.submit([&](sycl::handler &h) {
    h.parallel_for(sycl::range(3), sycl::id(2), [=](sycl::item<1> it) { out[it] = it.get_offset()[0] + it[0]; });
  });
  show("offset", 6);

  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 2> tile({2, 3}, h);
    h.parallel_for_work_group(sycl::range(2, 2), sycl::range(2, 3), [=](auto &group) {
      int base = 10 * group.get_group_linear_id();
      group.parallel_for_work_item([&](auto &it) { tile[it.get_local_id()] = base + it.get_global_id(1); });
      out[group.get_group_linear_id()] = tile[0][0] + tile[1][2];
    });
  });
  show("hierarchical", 4);

  q.submit([&](sycl::handler &h) {
    h.parallel_for(3, [=](sycl::id<1> i, sycl::kernel_handler constants) {
      out[i] = constants.get_specialization_constant<factor>() * constants.get_specialization_constant<weights>()[i];
    });
    h.set_specialization_constant<factor>(7);
  });
  show("constants", 3);

  out[0] = 2;
  const int hundred = 100;
  q.copy(&hundred, own, 1, 1);
  mark(q, out);
  mark_from_afar(q, out + 1);
  q.memcpy(out + 2, calls);
  show("two files", 3);

  real[0] = 2.5f;
  q.single_task([=, pair = std::tuple(3, 0.5)] {
     float x = real[0], whole;
     int exponent;
     std::complex<float> z = std::complex<float>(x, 1) * std::complex<float>(2, x) / std::complex<float>(0, 1);
     real[0] = std::sin(x) + std::erf(x) + std::pow(x, std::get<1>(pair)) + std::fmod(x, 2) + std::cbrt(x);
     real[1] = std::frexp(x, &exponent) + std::modf(x, &whole) + std::lround(x) + std::ldexp(x, 2) + std::lgamma(x);
     real[2] = exponent + whole + std::array{1, 2, 3, 4}.at(std::get<0>(pair)) + std::abs(-exponent);
     real[3] = std::abs(z) + std::arg(z) + std::norm(z);
     real[4] = (std::exp(z) + std::sqrt(z) + std::log(z) + std::pow(z, z / 8.f) + std::sin(z / 8.f)).real() / 100;
   }).wait();
  printf("library: %.3f %.3f %.3f %.3f %.3f\n", real[0], real[1], real[2], real[3], real[4]);
  sycl::free(out, q);
  sycl::free(real, q);
}
