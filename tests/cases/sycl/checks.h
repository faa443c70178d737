// Runs a list of checks in a kernel and on the host, and prints the lines of those that fail.
#pragma once

#include <cstdio>
#include <sycl/sycl.hpp>

struct Checks {
  int count, failures, failed_lines[32];

  void print(const char *name, const char *place) const {
    printf("%s, %s: %d checks", name, place, count);
    for (int i = 0; i < failures; ++i) printf(", line %d fails", failed_lines[i]);
    printf("\n");
  }
};

#define CHECK(...) (++check.count, (__VA_ARGS__) ? 0 : check.failed_lines[check.failures++] = __LINE__)

// `body` also gets the number one, from memory, which keeps the compiler from working out the answers.
template <class Body> void check_on_both(const char *name, Body body) {
  sycl::queue q;
  Checks *checks = sycl::malloc_shared<Checks>(2, q);
  checks[0] = checks[1] = {};
  q.single_task([=] { body(checks[0], checks[0].count + 1); }).wait();
  body(checks[1], 1);
  checks[0].print(name, "kernel");
  checks[1].print(name, "host");
  sycl::free(checks, q);
}
