#include "external.h"

int triple(int value) { return 3 * value; }

static void mark(sycl::queue &q, int *out) {
  q.single_task([=] { out[0] = -1; });
}

void mark_from_afar(sycl::queue &q, int *out) { mark(q, out); }
