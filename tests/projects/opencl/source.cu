// Kernels whose OpenCL C is read by a test.

__global__ void tiled(const float *in, float *out, int n) {
  __shared__ float tile[64];
  float sum = 0;
  for (int start = 0; start < n; start += 64) {
    tile[threadIdx.x] = in[start + threadIdx.x];
    __syncthreads();
    sum += tile[63 - threadIdx.x];
    __syncthreads();
  }
  out[blockIdx.x * 64 + threadIdx.x] = sum;
}

__global__ void eitherSpace(int *out, bool near) {
  __shared__ int cell;
  *(near ? &cell : out + 1) = 7;
  __syncthreads();
  *out = cell;
}
