// A graph of twenty small kernels in a row, as a shared library with the functions of thrust.cu.
#include <cstddef>

__global__ void step(const unsigned *in, unsigned *out) { out[threadIdx.x] = in[threadIdx.x] * 3 + 1; }

static const size_t BYTES = 128 * sizeof(unsigned);
static unsigned *input, *output;
static cudaStream_t stream;
static cudaGraphExec_t executable;

extern "C" void bench_prepare(const unsigned *elements, size_t) {
    cudaMalloc(&input, BYTES);
    cudaMalloc(&output, BYTES);
    cudaMemcpy(input, elements, BYTES, cudaMemcpyHostToDevice);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int node = 0; node < 20; node++) step<<<1, 128, 0, stream>>>(node == 0 ? input : output, output);
    cudaGraph_t graph;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
}

extern "C" void bench_run(const char *) {
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
}

extern "C" void bench_result(unsigned *elements) { cudaMemcpy(elements, output, BYTES, cudaMemcpyDeviceToHost); }
