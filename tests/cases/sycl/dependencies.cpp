// Checks the order of commands: buffers, sub-buffers, host accessors, host tasks, several queues, and write-back.
// Flags: -O2
#include <future>
#include <sycl/sycl.hpp>

using sycl::handler;
constexpr size_t N = 1024;

sycl::event step(sycl::queue &q, sycl::buffer<int> &buffer, int factor, int term) {
  return q.submit([&](handler &h) {
    sycl::accessor a(buffer, h);
    h.parallel_for(buffer.get_range(), [=](sycl::id<1> i) { a[i] = a[i] * factor + term; });
  });
}

bool is_complete(const sycl::event &e) {
  return e.get_info<sycl::info::event::command_execution_status>() == sycl::info::event_command_status::complete;
}

void across_queues(sycl::queue &q) {
  sycl::queue other;
  std::vector<int> values(N, 1);
  {
    sycl::buffer buffer(values);
    for (int round = 0; round < 10; ++round) step(round % 2 ? q : other, buffer, 2, round);
  }
  printf("across queues: %d %d\n", values[0], values[N - 1]);
}

void behind_a_host_accessor(sycl::queue &q) {
  sycl::buffer<int> held(N), free(N);
  q.submit([&](handler &h) { h.fill(sycl::accessor(free, h, sycl::write_only), 3); });
  {
    sycl::host_accessor a(held);
    sycl::event blocked = step(q, held, 2, 1);
    step(q, free, 2, 1).wait();
    std::fill(a.begin(), a.end(), 20);
    printf("held back: %d\n", !is_complete(blocked));
  }
  sycl::host_accessor first(held, sycl::read_only), second(held, sycl::read_only);
  printf("released: %d %d %d\n", first[0], second[N - 1], free.get_host_access()[5]);
}

void host_tasks(sycl::queue &q) {
  sycl::buffer<int> buffer(N);
  std::promise<int> later;
  std::future<int> value = later.get_future();
  q.submit([&](handler &h) {
    sycl::accessor a(buffer, h, sycl::write_only_host_task, sycl::no_init);
    h.host_task([a, &value] { std::fill(a.begin(), a.end(), value.get()); });
  });
  step(q, buffer, 3, 0);
  int seen = 0;
  q.submit([&](handler &h) {
    sycl::accessor a(buffer, h, sycl::read_only);
    h.host_task([a, &seen] { seen = a[N - 1]; });
  });
  // This task must run while the first one waits for it.
  q.submit([&](handler &h) { h.host_task([&] { later.set_value(7); }); });
  q.wait();
  printf("host tasks: %d\n", seen);
}

void sub_buffers(sycl::queue &q) {
  std::vector<int> values(N, 1);
  {
    sycl::buffer whole(values);
    step(q, whole, 1, 1);
    sycl::buffer<int> low(whole, 0, N / 2), high(whole, N / 2, N / 2);
    {
      sycl::host_accessor a(low);
      step(q, high, 10, 0).wait();
      a[0] = 5;
    }
    step(q, whole, 1, 100);
  }
  printf("sub-buffers: %d %d %d\n", values[0], values[1], values[N - 1]);
}

void write_back(sycl::queue &q) {
  std::vector<int> constant(N, 1), silent(N, 1), source(N, 1), target(N);
  {
    sycl::buffer<int> a(static_cast<const int *>(constant.data()), N), b(silent), c(source.begin(), source.end());
    b.set_write_back(false);
    c.set_final_data(target.begin());
    for (auto *buffer : {&a, &b, &c}) step(q, *buffer, 9, 0);
  }
  printf("write-back: %d %d %d %d\n", constant[0], silent[0], source[0], target[N - 1]);
}

void boxes(sycl::queue &q) {
  std::array<double, 24> grid{}, other{};
  {
    sycl::buffer<double, 3> a(grid.data(), {2, 3, 4});
    sycl::buffer<double, 2> b(other.data(), {4, 6});
    sycl::accessor inner(a, sycl::range(2, 2, 2), sycl::id(0, 1, 1));
    q.submit([&](handler &h) {
      h.require(inner);
      h.fill(inner, 0.1);
    });
    q.submit([&](handler &h) {
      h.require(inner);
      h.parallel_for(inner.get_range(), [=](sycl::item<3> it) { inner[it] += it.get_linear_id(); });
    });
    q.submit([&](handler &h) {
      h.copy(sycl::accessor(a, h, sycl::range(2, 2, 2), sycl::id(0, 1, 1), sycl::read_only),
             sycl::accessor(b, h, sycl::range(3, 3), sycl::id(1, 2), sycl::write_only));
    });
  }
  for (auto *values : {&grid, &other}) {
    for (double value : *values) printf("%g ", value);
    puts("");
  }
}

void events() {
  sycl::queue q({sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()});
  sycl::queue catching([](sycl::exception_list errors) { printf("asynchronous errors: %zu\n", errors.size()); });
  long *numbers = sycl::malloc_device<long>(N, q), copy[N];
  sycl::event fill = q.fill(numbers, 1L << 40, N);
  sycl::event add = q.parallel_for(N, [=](auto i) { numbers[i] += i; });
  catching.memcpy(copy, numbers, sizeof copy, {fill, add}).wait();
  namespace time = sycl::info::event_profiling;
  uint64_t times[] = {add.get_profiling_info<time::command_submit>(), add.get_profiling_info<time::command_start>(),
                      add.get_profiling_info<time::command_end>()};
  printf("events: %ld, times in order: %d\n", copy[N - 1], std::is_sorted(times, times + 3));
  catching.submit([](handler &h) { h.host_task([] { throw 1; }); });
  catching.wait_and_throw();
  sycl::free(numbers, q);
}

int main() {
  sycl::queue q;
  across_queues(q);
  behind_a_host_accessor(q);
  host_tasks(q);
  sub_buffers(q);
  write_back(q);
  boxes(q);
  events();
}
