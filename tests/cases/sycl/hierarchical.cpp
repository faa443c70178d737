// Checks that a hierarchical kernel's group scope happens once, and that its work-items share the group's variables.
#include <sycl/sycl.hpp>

constexpr int GROUPS = 3, ITEMS = 48;

// Has work-items of its own, and a variable that one of them writes.
int largest(const sycl::group<1> &group, const int *values) {
  int found;
  group.parallel_for_work_item([&](sycl::h_item<1> it) {
    size_t i = it.get_local_id(0);
    if (std::max_element(values, values + ITEMS) == values + i) found = values[i];
  });
  return found;
}

[[gnu::noinline]] int advance(int *counter) { return ++*counter; }

int main() {
  sycl::queue q;
  struct Results {
    int tickets, sum[GROUPS], largest[GROUPS], own[GROUPS][ITEMS], calls[GROUPS], visits[5][70];
  } *out = new (sycl::malloc_shared<Results>(1, q)) Results{};

  q.submit([&](sycl::handler &h) {
    h.parallel_for_work_group(sycl::range(GROUPS), sycl::range(ITEMS), [=](sycl::group<1> group) {
      size_t g = group.get_group_id(0);
      int tile[ITEMS], scale = g + 1;
      sycl::private_memory<int> own(group);
      sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> tickets(out->tickets);
      int ticket = tickets.fetch_add(1);
      group.parallel_for_work_item([&](sycl::h_item<1> it) {
        own(it) = it.get_local_id(0) * scale + ticket;
        tile[it.get_local_id(0)] = it.get_local_id(0) * 37 % 101 * scale;
      });
      out->largest[g] = largest(group, tile);
      tile[0] += 1000;
      for (int live = ITEMS; live > 1; live = (live + 1) / 2) {
        group.parallel_for_work_item(sycl::range(live / 2), [&](sycl::h_item<1> it) {
          tile[it.get_local_id(0)] += tile[it.get_local_id(0) + (live + 1) / 2];
        });
        scale = advance(&out->calls[g]);
      }
      out->sum[g] += tile[0];
      group.parallel_for_work_item(
          [&](sycl::h_item<1> it) { out->own[g][it.get_local_id(0)] = own(it) - ticket + scale; });
    });
  });
  // The logical range is larger than the work-group.
  q.submit([&](sycl::handler &h) {
    h.parallel_for_work_group(sycl::range(1, 1), sycl::range(2, 16), [=](sycl::group<2> group) {
      group.parallel_for_work_item({5, 70},
                                   [&](sycl::h_item<2> it) { ++out->visits[it.get_local_id(0)][it.get_local_id(1)]; });
    });
  });
  q.wait();

  for (int g = 0; g < GROUPS; ++g)
    printf("sum %d, largest %d, calls %d, own %d %d\n", out->sum[g], out->largest[g], out->calls[g], out->own[g][1],
           out->own[g][ITEMS - 1]);
  printf("tickets %d, visited once %td\n", out->tickets, std::count(out->visits[0], out->visits[0] + 350, 1));
  sycl::free(out, q);
}
