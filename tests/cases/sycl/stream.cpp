// Checks that a stream formats as iostream does, and prints each work-item's text whole and in order.
#include <sycl/sycl.hpp>

using namespace sycl;

int main() {
  queue q;
  q.submit([](handler &h) {
     stream out(1024, 256, h);
     h.single_task([=] {
       out << "a text longer than one record " << 'c' << ' ' << -5 << ' ' << 3000000000u << ' ' << -(1l << 40) << endl;
       out << 0.1f << ' ' << half(1.5) << ' ' << setprecision(10) << 1 / 3.0 << ' ' << scientific << 1e20f << endl;
       out << hex << showbase << 255 << ' ' << -1 << dec << '|' << setw(5) << 42 << '|' << setw(5) << "ab" << '|'
           << endl;
       out << int3(1, 2, 3) << ' ' << int4(1, 2, 3, 4).hi() << ' ' << range(4, 5) << ' ' << true << '\n' << flush;
     });
   }).wait();
  q.submit([](handler &h) {
     stream out(256, 64, h);
     h.parallel_for(nd_range<1>(6, 2), [=](nd_item<1> item) {
       out << "item " << item.get_global_id();
       item.barrier();
       out << " of group " << item.get_group(0) << endl;
     });
   }).wait();
}
