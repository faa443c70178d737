// Checks that streams are asynchronous and ordered as CUDA's are, by holding one up with a kernel that waits for the host.
// Not on: opencl
#include <atomic>
#include <thread>

#include "report.h"

__global__ void hold(volatile int *gate) { while (*gate == 0) {} }
__global__ void store(volatile int *place, int value) { *place = value; }
__global__ void append(int *digits, int digit) { *digits = *digits * 10 + digit; }

static volatile int *gate;
static int *flag, *digits;

static void close_gate(cudaStream_t stream) {
  MUST(cudaDeviceSynchronize());
  *gate = *flag = 0;
  hold<<<1, 1, 0, stream>>>(gate);
}

static const char *state(cudaStream_t stream) { return cudaStreamQuery(stream) == cudaErrorNotReady ? "busy" : "idle"; }

int main() {
  cudaStream_t first, second, independent;
  cudaEvent_t event;
  MUST(cudaStreamCreate(&first));
  MUST(cudaStreamCreate(&second));
  MUST(cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking));
  MUST(cudaEventCreate(&event));
  MUST(cudaHostAlloc((void **)&gate, sizeof(int), cudaHostAllocMapped));
  MUST(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped));
  MUST(cudaMalloc(&digits, sizeof(int)));
  // A GPU may wait for running kernels when it loads another.
  store<<<1, 1>>>(gate, 1);
  append<<<1, 1>>>(digits, 0);
  hold<<<1, 1>>>(gate);

  close_gate(first);
  store<<<1, 1, 0, second>>>(flag, 1);
  MUST(cudaStreamSynchronize(second));
  printf("another stream runs: %d, held %s, legacy %s", *flag, state(first), state(0));
  printf(", last error %d\n", cudaGetLastError());
  store<<<1, 1>>>(flag, 2);
  store<<<1, 1, 0, second>>>(flag, 3);
  MUST(cudaMemsetAsync(digits, 0, sizeof(int), independent));
  MUST(cudaStreamSynchronize(independent));
  printf("the legacy stream is a barrier: %d, behind it %s\n", *flag, state(second));
  *gate = 1;
  MUST(cudaStreamSynchronize(second));
  printf("released: %d\n", *flag);

  close_gate(first);
  int source = 1;
  MUST(cudaMemcpyAsync(digits, &source, sizeof source, cudaMemcpyHostToDevice, first));
  source = 9;
  MUST(cudaEventRecord(event, first));
  MUST(cudaStreamWaitEvent(independent, event));
  printf("event: %s\n", cudaGetErrorName(cudaEventQuery(event)));
  MUST(cudaEventRecord(event, second));
  append<<<1, 1, 0, independent>>>(digits, 2);
  MUST(cudaEventSynchronize(event));
  MUST(cudaStreamDestroy(first));
  printf("a wait keeps the record that it saw: %s\n", state(independent));
  *gate = 1;
  MUST(cudaStreamSynchronize(independent));
  printf("digits %d\n", fetch(digits));

  close_gate(cudaStreamPerThread);
  std::thread([] {
    store<<<1, 1, 0, cudaStreamPerThread>>>(flag, 4);
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
  }).join();
  printf("each thread has its own stream: %d, this one %s\n", *flag, state(cudaStreamPerThread));
  store<<<1, 1, 0, second>>>(gate, 1);
  MUST(cudaDeviceSynchronize());
  puts("a kernel released a kernel");

  for (int round = 5; round < 50; ++round) {
    store<<<1, 1, 0, second>>>(flag, round);
    while (*(volatile int *)flag != round) {}
  }
  puts("work runs while the host only polls");

  static std::atomic<bool> go_on;
  MUST(cudaLaunchHostFunc(second, [](void *) { while (!go_on) std::this_thread::yield(); *flag = 6; }, nullptr));
  MUST(cudaStreamAddCallback(second, [](cudaStream_t, cudaError_t error, void *) { *flag += 1 + error; }, nullptr, 0));
  store<<<1, 1, 0, independent>>>(digits, 8);
  MUST(cudaStreamSynchronize(independent));
  printf("a callback holds up its stream: %s", state(second));
  go_on = true;
  MUST(cudaStreamSynchronize(second));
  printf(", then %d\n", *flag);
}
