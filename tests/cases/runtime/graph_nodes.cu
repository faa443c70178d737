// Checks the nodes that copy symbols and use events, and reading nodes back.
#include "report.h"
#include <fstream>
#include <string>

__device__ int cells[2];
__global__ void twice() { cells[1] = 2 * cells[0]; }

int main() {
  int *host, *plane;
  cudaEvent_t first, second, found;
  MUST(cudaMallocHost(&host, 3 * sizeof(int)));
  MUST(cudaMalloc(&plane, 64));
  MUST(cudaEventCreate(&first));
  MUST(cudaEventCreate(&second));
  host[0] = 4, host[1] = 50;

  cudaGraph_t graph;
  cudaGraphNode_t in, kernel, out, record, fill;
  cudaKernelNodeParams launch = {(void *)twice, 1, 1, 0, nullptr, nullptr};
  cudaMemsetParams pattern = {plane, 16, 0x0107, 2, 3, 4}, read_pattern;
  cudaKernelNodeAttrValue priority = {};
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphAddMemcpyNodeToSymbol(&in, graph, nullptr, 0, cells, host, 4, 0, cudaMemcpyHostToDevice));
  MUST(cudaGraphAddKernelNode(&kernel, graph, &in, 1, &launch));
  MUST(cudaGraphKernelNodeSetAttribute(kernel, cudaKernelNodeAttributePriority, &priority));
  MUST(cudaGraphAddMemcpyNodeFromSymbol(&out, graph, &kernel, 1, host + 2, cells, 4, 4, cudaMemcpyDeviceToHost));
  MUST(cudaGraphAddEventRecordNode(&record, graph, &out, 1, first));
  MUST(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &pattern));

  cudaMemcpy3DParms copy;
  MUST(cudaGraphMemcpyNodeGetParams(out, &copy));
  MUST(cudaGraphMemsetNodeGetParams(fill, &read_pattern));
  MUST(cudaGraphEventRecordNodeGetEvent(record, &found));
  printf("copy %d %zu %d\n", copy.dstPtr.ptr == host + 2, copy.extent.width, copy.kind == cudaMemcpyDeviceToHost);
  printf("fill %zu %zu %zu %x, event %d\n", read_pattern.pitch, read_pattern.width, read_pattern.height,
         read_pattern.value, found == first);
  SHOW(cudaGraphMemsetNodeGetParams(kernel, &read_pattern));
  MUST(cudaGraphMemcpyNodeSetParams(out, &copy));

  cudaGraphExec_t executable;
  MUST(cudaGraphInstantiate(&executable, graph, 0));
  MUST(cudaGraphLaunch(executable, 0));
  MUST(cudaEventSynchronize(first));
  printf("%d\n", host[2]);
  MUST(cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, in, cells, host + 1, 4, 0, cudaMemcpyHostToDevice));
  MUST(cudaGraphExecEventRecordNodeSetEvent(executable, record, second));
  MUST(cudaGraphNodeSetEnabled(executable, fill, 0));
  MUST(cudaGraphLaunch(executable, 0));
  MUST(cudaEventSynchronize(second));
  unsigned enabled[2];
  MUST(cudaGraphNodeGetEnabled(executable, kernel, enabled));
  MUST(cudaGraphNodeGetEnabled(executable, fill, enabled + 1));
  printf("%d, enabled %u %u\n", host[2], enabled[0], enabled[1]);

  char path[] = "graph-XXXXXX";
  fclose(fdopen(mkstemp(path), "w"));
  MUST(cudaGraphDebugDotPrint(graph, path, 0));
  int edges = 0, names = 0;
  std::ifstream picture(path);
  for (std::string line; getline(picture, line);) {
    edges += line.find("->") != line.npos;
    names += line.find("twice") != line.npos;
  }
  printf("picture: %d edges, %d name\n", edges, names);
  return remove(path);
}
