// Launches a graph often enough that the driver replays it, and changes what it depends on in between.
#include <cstdio>

__constant__ int step = 1;

__global__ void add(int *total, int times) { *total += step * times; }
__global__ void set(int *address, int value) { *address = value; }

int main() {
  int *total, *copy, *address;
  cudaMalloc(&total, sizeof(int));
  cudaMallocHost(&copy, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  auto capture = [&](int times) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    add<<<1, 1, 0, stream>>>(total, times);
    cudaMemcpyAsync(copy, total, sizeof(int), cudaMemcpyDeviceToHost, stream);
    cudaStreamEndCapture(stream, &graph);
    return graph;
  };
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, capture(1), 0);
  auto launch = [&](const char *after, int count) {
    while (count--) cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
    printf("%s: %d\n", after, *copy);
  };
  launch("at first", 40);

  int ten = 10;
  cudaMemcpyToSymbol(step, &ten, sizeof ten);
  launch("with the constant copied to", 10);

  cudaGetSymbolAddress((void **)&address, step);
  set<<<1, 1, 0, stream>>>(address, 100);
  launch("with the constant written by a kernel", 10);

  cudaGraphExecUpdateResultInfo result;
  cudaGraphExecUpdate(executable, capture(10), &result);
  launch("after an update", 10);
  return cudaGetLastError();
}
