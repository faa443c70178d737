// Checks that another process can open memory and events, and that neighbouring allocations keep their contents.
// A child that is forked after the device has been used gets an error.
// Not on: amd opencl
#include <initializer_list>
#include <sys/wait.h>
#include <unistd.h>

#include "report.h"

__global__ void multiply(int *value, int factor) { *value *= factor; }
__global__ void hold(volatile int *gate) { while (*gate == 0) {} }

struct Handles {
  cudaIpcMemHandle_t small, large;
  cudaIpcEventHandle_t event;
};

static int to_child[2], to_parent[2];

// A GPU may wait for running kernels before it loads another.
static void load_kernel() {
  int *scratch;
  MUST(cudaMalloc(&scratch, sizeof(int)));
  multiply<<<1, 1>>>(scratch, 0);
  MUST(cudaDeviceSynchronize());
}

static int child() {
  Handles handles;
  int *small, *large;
  cudaEvent_t event;
  load_kernel();
  if (read(to_child[0], &handles, sizeof handles) != sizeof handles) return 1;
  MUST(cudaIpcOpenMemHandle((void **)&small, handles.small, cudaIpcMemLazyEnablePeerAccess));
  MUST(cudaIpcOpenMemHandle((void **)&large, handles.large, cudaIpcMemLazyEnablePeerAccess));
  MUST(cudaIpcOpenEventHandle(&event, handles.event));
  MUST(cudaStreamWaitEvent(0, event));
  MUST(cudaMemcpyAsync(large + 1000000, small, sizeof(int), cudaMemcpyDefault));
  multiply<<<1, 1>>>(large + 1000000, 5);
  SHOW(cudaEventQuery(event));
  if (write(to_parent[1], "", 1) != 1) return 1;
  MUST(cudaDeviceSynchronize());
  MUST(cudaIpcCloseMemHandle(small));
  MUST(cudaIpcCloseMemHandle(large));
  return 0;
}

int main() {
  if (pipe(to_child) || pipe(to_parent)) return 1;
  if (fork() == 0) return child();
  close(to_parent[1]);
  Handles handles;
  int *neighbour, *small, *large, *gate, two = 2, status;
  cudaEvent_t event;
  MUST(cudaMalloc(&neighbour, sizeof(int)));
  MUST(cudaMalloc(&small, sizeof(int)));
  MUST(cudaMalloc(&large, 8 << 20));
  MUST(cudaMallocHost(&gate, sizeof(int)));
  for (int *each : {neighbour, small}) MUST(cudaMemcpy(each, &two, sizeof two, cudaMemcpyDefault));
  MUST(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
  MUST(cudaIpcGetMemHandle(&handles.small, small));
  MUST(cudaIpcGetMemHandle(&handles.large, neighbour));
  MUST(cudaIpcGetMemHandle(&handles.large, large));
  MUST(cudaIpcGetEventHandle(&handles.event, event));
  load_kernel();
  *gate = 0;
  hold<<<1, 1>>>(gate);
  multiply<<<1, 1>>>(small, 3);
  MUST(cudaEventRecord(event));
  char ready;
  if (write(to_child[1], &handles, sizeof handles) != sizeof handles || read(to_parent[0], &ready, 1) != 1) return 1;
  *(volatile int *)gate = 1;
  wait(&status);
  printf("status %d, result %d, neighbour %d\n", status, fetch(large + 1000000), fetch(neighbour));
  fflush(stdout);
  if (fork() == 0) SHOW(cudaDeviceSynchronize());
  wait(&status);
}
