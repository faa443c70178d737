// Checks atomic_ref on each kind of type and in local memory, a lock built from it, and the older atomic class.
#include <cstdio>
#include <sycl/sycl.hpp>

using namespace sycl;

template <class T, memory_order Order = memory_order::relaxed>
using Atomic = atomic_ref<T, Order, memory_scope::device>;

template <class T> using Everywhere = atomic_ref<T, memory_order::relaxed, memory_scope::system>;

struct Cells {
  int sum, least, lock, guarded;
  unsigned most, bits;
  long wide;
  float real, least_real;
  double precise;
  int *cursor;
  int slots[200];
  struct {
    int sum, least;
    long wide;
    float real;
    double swapped;
  } system;
};

int main() {
  queue q;
  Cells *cells = malloc_shared<Cells>(1, q);
  *cells = {};
  cells->cursor = cells->slots;
  int legacy[2] = {};
  {
    buffer counters(legacy, range(2));
    q.submit([&](handler &h) {
      local_accessor<int> in_group(1, h);
      auto old = counters.get_access<access::mode::atomic>(h);
      h.parallel_for(nd_range<1>(200, 40), [=](nd_item<1> item) {
        int i = item.get_global_id(0);
        atomic_ref<int, memory_order::relaxed, memory_scope::work_group, access::address_space::local_space> near(
            in_group[0]);
        if (item.get_group().leader()) near = 0;
        item.barrier();
        near += i;
        item.barrier();
        if (item.get_group().leader()) Atomic<int>(cells->sum).fetch_sub(near);

        Atomic<int>(cells->least).fetch_min(50 - i);
        Atomic<unsigned>(cells->most).fetch_max(i * 20000000u);
        Atomic<unsigned>(cells->bits) |= 1u << i % 20;
        Atomic<long>(cells->wide) += long(i) << 32;
        Atomic<float>(cells->real) -= 0.5f;
        Atomic<float>(cells->least_real).fetch_min(-0.25f * i);
        Atomic<double, memory_order::seq_cst>(cells->precise) += i;
        *Atomic<int *>(cells->cursor)++ = 1;

        Everywhere<int>(cells->system.sum) += i;
        Everywhere<int>(cells->system.least).fetch_min(-i);
        Everywhere<long>(cells->system.wide)--;
        Everywhere<float>(cells->system.real) += Everywhere<double>(cells->system.swapped).exchange(0.5);

        Atomic<int, memory_order::acq_rel> lock(cells->lock);
        for (int free = 0; !lock.compare_exchange_weak(free, 1); free = 0) {}
        cells->guarded += 2;
        lock = 0;

        old[0].fetch_add(3);
        atomic_fetch_max(old[1], i);
      });
    });
  }
  printf("integers: %d %d %u %x %ld\n", cells->sum, cells->least, cells->most, cells->bits, cells->wide >> 32);
  printf("reals: %g %g %g\n", cells->real, cells->least_real, cells->precise);
  printf("pointer: %d %d\n", int(cells->cursor - cells->slots), std::accumulate(cells->slots, cells->slots + 200, 0));
  printf("system: %d %d %ld %g\n", cells->system.sum, cells->system.least, cells->system.wide, cells->system.real);
  printf("lock: %d\nlegacy: %d %d\n", cells->guarded, legacy[0], legacy[1]);
}
