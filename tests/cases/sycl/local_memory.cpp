// Checks the ways a work-group shares data: group_local_memory, asynchronous copies and hierarchical kernels.
#include <cstdio>
#include <sycl/sycl.hpp>

using namespace sycl;
namespace oneapi = sycl::ext::oneapi;

void print(const char *name, const int *values, int count) {
  printf("%s:", name);
  for (int i = 0; i < count; ++i) printf(" %d", values[i]);
  printf("\n");
}

int main() {
  queue q;
  int *out = malloc_shared<int>(16, q);
  q.parallel_for(nd_range<1>(8, 4), [=](nd_item<1> item) {
     group<1> g = oneapi::this_work_item::get_work_group<1>();
     auto &first = *oneapi::group_local_memory_for_overwrite<int[4]>(g);
     auto &second = *oneapi::group_local_memory_for_overwrite<int[4]>(g);
     auto pair = oneapi::group_local_memory<int2>(g, 1000, 2000);
     int i = item.get_local_id(0);
     first[i] = item.get_global_id(0), second[i] = 10 * i;
     group_barrier(g);
     out[item.get_global_id()] = first[3 - i] + second[i] + oneapi::dot_acc(char4(-1, 2, 0, 0), uchar4(200), pair->y());
   }).wait();
  print("two arrays of one type", out, 8);

  std::iota(out, out + 16, 0);
  q.submit([&](handler &h) {
     local_accessor<int> tile(4, h);
     h.parallel_for(nd_range<1>(6, 3), [=](nd_item<1> item) {
       auto near = tile.get_multi_ptr<access::decorated::yes>();
       auto far =
           address_space_cast<access::address_space::global_space, access::decorated::yes>(out + 8 * item.get_group(0));
       item.wait_for(item.async_work_group_copy(near, far + 1, 4, 2));
       item.get_group().async_work_group_copy(far, near, 4).wait();
     });
   }).wait();
  print("copies", out, 16);

  q.submit([&](handler &h) {
     h.parallel_for_work_group(range(2, 1), range(2, 3), [=](group<2> g) {
       int shared[6], total = 0;
       private_memory<int, 2> own(g);
       g.parallel_for_work_item([&](h_item<2> item) {
         own(item) = item.get_global_id(0), shared[item.get_local().get_linear_id()] = item.get_local_id(1);
       });
       for (int value : shared) total += value;
       g.parallel_for_work_item(range(2, 4), [&](h_item<2> item) {
         out[8 * g[0] + item.get_local().get_linear_id()] =
             100 * total + 10 * own(item) + item.get_physical_local_id(1);
       });
     });
   }).wait();
  print("hierarchical", out, 16);
}
