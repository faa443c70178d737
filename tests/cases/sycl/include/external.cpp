#include "external.h"

static device_global<int[2]> own;

int triple(int value) { return 3 * value; }

static void mark(sycl::queue &q, int *out) {
  q.single_task([=] { out[0] = --own[1], calls += 1; });
}

void mark_from_afar(sycl::queue &q, int *out) { mark(q, out); }
