// Checks group and sub-group functions against sums made on the host, in groups with and without a short last warp.
#include <cstdio>
#include <sycl/sycl.hpp>

using namespace sycl;

constexpr int GROUPS = 3, LONG = 150;
enum { SUM, MOST, INCLUSIVE, EXCLUSIVE, BROADCAST, VOTES, JOINT_SUM, JOINT_GCD, VECTOR, RESULTS };

int value(int i) { return (i * 37 + 11) % 101 * 6; }
int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
struct Gcd {
  int operator()(int a, int b) const {
    while (b) a = std::exchange(b, a % b);
    return a;
  }
};

template <class Group> void collectives(Group g, int x, const int *values, int *out) {
  out[SUM] = reduce_over_group(g, short(x), 5, plus<>());
  out[MOST] = reduce_over_group(g, float(x), maximum<float>());
  out[INCLUSIVE] = inclusive_scan_over_group(g, long(x), plus<>());
  out[EXCLUSIVE] = exclusive_scan_over_group(g, x, 1000, minimum<>());
  out[BROADCAST] = group_broadcast(g, mint3(1, 2, x), g.get_local_linear_range() - 1)[2];
  out[VOTES] = any_of_group(g, x == 66) + 2 * all_of_group(g, x, [](int v) { return v > 0; }) +
               4 * joint_none_of(g, values, values + LONG, [](int v) { return v > 600; });
  out[JOINT_SUM] = joint_reduce(g, values, values + LONG, plus<>());
  out[JOINT_GCD] = joint_reduce(g, values, values + 5, Gcd());
  out[VECTOR] = reduce_over_group(g, int2(1, x), plus<>()).x();
}

// The number of wrong results of item `me`, in the group of items from `first` to `last`.
int faults(int first, int last, int me, const int *out) {
  int want[RESULTS] = {5, 0, 0, 1000, value(last - 1), 6, 0, 0, last - first};
  for (int i = first; i < last; ++i) {
    want[SUM] += value(i), want[MOST] = std::max(want[MOST], value(i));
    if (i <= me) want[INCLUSIVE] += value(i);
    if (i < me) want[EXCLUSIVE] = std::min(want[EXCLUSIVE], value(i));
    want[VOTES] = (want[VOTES] | (value(i) == 66)) & ~(value(i) ? 0 : 2);
  }
  for (int i = 0; i < LONG; ++i)
    want[JOINT_SUM] += value(i), want[JOINT_GCD] = gcd(want[JOINT_GCD], i < 5 ? value(i) : 0);
  return RESULTS - std::inner_product(out, out + RESULTS, want, 0, std::plus<>(), std::equal_to<>());
}

void check(queue &q, range<2> local) {
  const int size = local.size(), total = GROUPS * size;
  int *values = malloc_shared<int>(LONG, q), *scans = malloc_shared<int>(2 * LONG, q);
  int *out = malloc_shared<int>(total * (2 * RESULTS + 1), q), *moved = out + total * 2 * RESULTS;
  for (int i = 0; i < LONG; ++i) values[i] = value(i);
  q.parallel_for(nd_range<2>(local * range(GROUPS, 1), local), [=](nd_item<2> item) {
     int i = item.get_global_linear_id(), x = value(i);
     sub_group warp = item.get_sub_group();
     collectives(item.get_group(), x, values, out + 2 * RESULTS * i);
     collectives(warp, x, values, out + 2 * RESULTS * i + RESULTS);
     int lane = warp.get_local_linear_id(), lanes = warp.get_local_linear_range();
     double left = shift_group_left(warp, double(i), 2), right = shift_group_right(warp, double(i));
     int partner = permute_group_by_xor(warp, lane, 1), chosen = select_from_group(warp, i, lane / 2);
     int odd_lanes = ext::oneapi::group_ballot(warp, lane % 2).count();
     moved[i] = (lane + 2 >= lanes || left == i + 2) && (lane == 0 || right == i - 1) &&
                ((lane ^ 1) >= lanes || partner == (lane ^ 1)) && chosen == i - lane + lane / 2 &&
                odd_lanes == lanes / 2;
     if (item.get_group_linear_id() == 1) {
       joint_inclusive_scan(item.get_group(), values, values + LONG, scans, plus<>());
       if (warp.get_group_linear_id() + 1 == warp.get_group_linear_range())
         joint_exclusive_scan(warp, values, values + LONG, scans + LONG, 7, plus<>());
     }
   }).wait();

  int in_groups = 0, in_warps = 0, in_scans = 0;
  for (int i = 0; i < total; ++i) {
    int start = i / size * size, warp = start + (i - start) / 32 * 32;
    in_groups += faults(start, start + size, i, out + 2 * RESULTS * i);
    in_warps += faults(warp, std::min(warp + 32, start + size), i, out + 2 * RESULTS * i + RESULTS) + !moved[i];
  }
  for (int i = 0, sum = 0; i < LONG; sum += value(i++))
    in_scans += (scans[i] != sum + value(i)) + (scans[LONG + i] != sum + 7);
  printf("%d items: %d, %d and %d faults; first sum %d\n", size, in_groups, in_warps, in_scans, out[SUM]);
  for (int *memory : {values, scans, out}) free(memory, q);
}

int main() {
  queue q;
  for (range<2> local : {range(4, 32), range(7, 11), range(1, 5)}) check(q, local);
}
