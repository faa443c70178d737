// Checks reductions of each kind, over ranges that are empty, ragged and too large for one round of folding.
#include <cstdio>
#include <sycl/sycl.hpp>

using namespace sycl;

struct Lowest {
  float value;
  int place;
};

int main() {
  queue q{property::queue::in_order()};
  const property_list afresh{property::reduction::initialize_to_identity()};
  long *sum = malloc_shared<long>(1, q);
  int *bins = malloc_shared<int>(5, q);
  float *real = malloc_shared<float>(2, q);
  Lowest *lowest = malloc_shared<Lowest>(1, q);

  for (size_t count : {0, 1, 1000, 100003}) {
    *sum = 7, *real = -1;
    q.parallel_for(range(count), reduction(sum, plus<>()), reduction(real, maximum<>(), afresh),
                   [=](id<1> i, auto &total, auto &most) { total += i, most.combine(i % 777); })
        .wait();
    printf("%zu items: sum %ld, most %g\n", count, *sum, *real);
  }

  std::fill_n(bins, 5, 100);
  q.parallel_for(range(7, 9, 11), reduction(span<int, 5>(bins, 5), plus<>()),
                 [=](item<3> at, auto &counts) { counts[(at[0] + at[1] * at[2]) % 5]++; })
      .wait();
  printf("bins: %d %d %d %d %d\n", bins[0], bins[1], bins[2], bins[3], bins[4]);

  *lowest = {1e9, -1};
  auto lower = [](Lowest a, Lowest b) { return a.value < b.value ? a : b; };
  q.parallel_for(nd_range<2>({30, 10}, {5, 10}), reduction(lowest, lower), [=](nd_item<2> at, auto &best) {
     int i = at.get_global_linear_id();
     if (i % 3 == 0) best.combine({sycl::fabs(i - 200.0f), i});
   }).wait();
  printf("without an identity: %g at %d\n", lowest->value, lowest->place);

  q.parallel_for(nd_range<1>(20000, 2), reduction(sum, bit_xor<>(), afresh), [=](nd_item<1> at, auto &bits) {
     bits ^= at.get_global_id(0) * at.get_global_id(0);
   }).wait();
  printf("many groups: %ld\n", *sum);

  int product = 3;
  {
    buffer<int> result(&product, 1);
    q.submit([&](handler &h) {
      h.parallel_for(5, reduction(result, h, 1, multiplies<>()), [=](size_t i, auto &r) { r *= i + 1 + r.identity(); });
    });
  }
  printf("buffer: %d\n", product);

  for (float *result : {real, real + 1})
    q.parallel_for(50000, reduction(result, plus<>(), afresh), [=](id<1> i, auto &total) { total += 1.0f / (i + 1); });
  q.wait();
  printf("harmonic: %.3f, twice the same: %d\n", real[0], real[0] == real[1]);
}
