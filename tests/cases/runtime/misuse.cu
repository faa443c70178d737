// Checks that stale and foreign handles and sizes that overflow are errors that do no harm.
#include <cstdint>
#include <initializer_list>

#include "report.h"

__global__ void set(int *value) { *value = 7; }

static int accepted;
#define REFUSE(...) ((__VA_ARGS__) == cudaSuccess ? (void)printf("line %d: accepted\n", __LINE__), ++accepted : cudaGetLastError())

static void handles(int *value) {
  cudaStream_t stream, live_stream;
  cudaEvent_t event, live_event;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  MUST(cudaStreamCreate(&live_stream));
  MUST(cudaEventCreate(&live_event));
  MUST(cudaStreamCreate(&stream));
  MUST(cudaEventCreate(&event));
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphInstantiate(&executable, graph, 0));
  MUST(cudaMallocArray(&array, &format, 4, 4));
  MUST(cudaStreamDestroy(stream));
  MUST(cudaEventDestroy(event));
  MUST(cudaGraphExecDestroy(executable));
  MUST(cudaGraphDestroy(graph));
  MUST(cudaFreeArray(array));
  int on_stack = 0;
  for (void *bad : {(void *)stream, (void *)event, (void *)graph, (void *)executable, (void *)array, (void *)&on_stack,
                    (void *)(value + 1), (void *)~uintptr_t(0)}) {
    REFUSE(cudaStreamSynchronize(cudaStream_t(bad)));
    REFUSE(cudaStreamDestroy(cudaStream_t(bad)));
    REFUSE(cudaMemsetAsync(value, 0, 4, cudaStream_t(bad)));
    REFUSE((set<<<1, 1, 0, cudaStream_t(bad)>>>(value), cudaPeekAtLastError()));
    REFUSE(cudaEventRecord(cudaEvent_t(bad)));
    REFUSE(cudaStreamWaitEvent(live_stream, cudaEvent_t(bad)));
    REFUSE(cudaEventDestroy(cudaEvent_t(bad)));
    REFUSE(cudaGraphLaunch(cudaGraphExec_t(bad), live_stream));
    REFUSE(cudaGraphDestroy(cudaGraph_t(bad)));
    REFUSE(cudaFreeArray(cudaArray_t(bad)));
    REFUSE(cudaDestroyTextureObject(cudaTextureObject_t(bad)));
    REFUSE(cudaMemPoolDestroy(cudaMemPool_t(bad)));
    REFUSE(cudaFree(bad));
    REFUSE(cudaFreeAsync(bad, live_stream));
  }
  REFUSE(cudaStreamSynchronize(cudaStream_t(live_event)));
  REFUSE(cudaEventQuery(cudaEvent_t(live_stream)));
}

static void sizes(int *value) {
  void *pointer;
  size_t pitch;
  cudaPitchedPtr box;
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int4>();
  for (size_t huge : {SIZE_MAX, SIZE_MAX - 300, SIZE_MAX / 2 + 1, size_t(1) << 55}) {
    REFUSE(cudaMalloc(&pointer, huge));
    REFUSE(cudaMallocHost(&pointer, huge));
    REFUSE(cudaMallocManaged(&pointer, huge));
    REFUSE(cudaMallocAsync(&pointer, huge, 0));
    REFUSE(cudaMallocPitch(&pointer, &pitch, huge, 2));
    REFUSE(cudaMallocPitch(&pointer, &pitch, 512, huge));
    REFUSE(cudaMalloc3D(&box, make_cudaExtent(512, huge, huge)));
    REFUSE(cudaMallocArray(&array, &format, huge, 2));
    REFUSE(cudaMemset(value, 0, huge));
    REFUSE(cudaMemset2D(value, huge, 0, 4, 3));
    REFUSE(cudaMemcpy(value, &pitch, huge, cudaMemcpyHostToDevice));
    REFUSE(cudaMemcpy2D(value, 512, &pitch, 512, 4, huge, cudaMemcpyHostToDevice));
    REFUSE((set<<<1, 1, huge>>>(value), cudaPeekAtLastError()));
  }
}

int main() {
  int *value;
  MUST(cudaMalloc(&value, 2 * sizeof(int)));
  handles(value);
  sizes(value);
  set<<<1, 1>>>(value);
  printf("%d accepted, and a kernel still gives %d\n", accepted, fetch(value));
}
