// Checks managed and pinned memory as the host and kernels take turns with it, where a device may hold a copy.
#include <vector>

#include "report.h"

struct Node { int value; Node *next; };

__global__ void add(int *values, int amount) { values[threadIdx.x] += amount; }
__global__ void add_through(int **table) { **table += 5; }
__global__ void walk(Node *node, int *sum) {
  for (*sum = 0; node; node = node->next) *sum += node->value++;
}

static void managed() {
  int *first, *second, *sum;
  MUST(cudaMallocManaged(&first, 64 * sizeof(int)));
  MUST(cudaMallocManaged(&second, 64 * sizeof(int)));
  for (int i = 0; i < 64; ++i) first[i] = i;
  add<<<1, 64>>>(first, 100);
  MUST(cudaMemcpyAsync(second, first, 64 * sizeof(int), cudaMemcpyDefault));
  MUST(cudaMemsetAsync(second, 0, sizeof(int)));
  MUST(cudaLaunchHostFunc(0, [](void *values) { static_cast<int *>(values)[1] *= 2; }, second));
  add<<<1, 64>>>(second, 1);
  MUST(cudaDeviceSynchronize());
  printf("managed: %d %d %d %d\n", first[63], second[0], second[1], second[63]);

  // Only the managed node says where the pinned one is.
  Node *head, *tail;
  MUST(cudaMallocManaged(&head, sizeof(Node)));
  MUST(cudaMallocHost(&tail, sizeof(Node)));
  MUST(cudaMalloc(&sum, sizeof(int)));
  *head = {1, tail}, *tail = {20, nullptr};
  walk<<<1, 1>>>(head, sum);
  int total = fetch(sum);
  printf("list: %d, then %d and %d\n", total, head->value, tail->value);
  MUST(cudaFree(head));
  MUST(cudaFreeHost(tail));
}

static void pinned() {
  int *staging, *value, *device, **table;
  MUST(cudaMallocHost(&staging, 8 * sizeof(int)));
  MUST(cudaMalloc(&device, 8 * sizeof(int)));
  for (int i = 0; i < 8; ++i) {
    staging[i] = i * i;
    MUST(cudaMemcpyAsync(device + i, staging + i, sizeof(int), cudaMemcpyHostToDevice));
    add<<<1, 1>>>(device + i, 1);
  }
  printf("staged: %d\n", fetch(device + 7));

  MUST(cudaMallocHost(&value, sizeof(int)));
  MUST(cudaMalloc(&table, sizeof value));
  *value = 2;
  MUST(cudaMemcpy(table, &value, sizeof value, cudaMemcpyHostToDevice));
  cudaEvent_t done;
  MUST(cudaEventCreate(&done));
  for (int round = 0; round < 2; ++round) {
    add_through<<<1, 1>>>(table);
    MUST(cudaEventRecord(done));
    while (cudaEventQuery(done) == cudaErrorNotReady) {}
    *value *= 10;
  }
  printf("through a table: %d\n", *value);
}

// A device that keeps everything in one buffer must move it while kernels are queued.
static void growth() {
  std::vector<int *> blocks(6);
  for (int *&block : blocks) {
    MUST(cudaMalloc(&block, 24 << 20));
    MUST(cudaMemsetAsync(block, 0, sizeof(int)));
    add<<<1, 1>>>(blocks[0], 1);
  }
  printf("growth: %d\n", fetch(blocks[0]));
  for (int *block : blocks) MUST(cudaFree(block));
}

int main() {
  managed();
  pinned();
  growth();
}
