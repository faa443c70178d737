// Execution spaces as loosely as nvcc takes them.
template <class T> __device__ T weight(T) { return 1; }
template <>
int weight<int>(int) { return 20; }
template <> __host__ __device__ long weight<long>(long) { return 300; }
template short weight<short>(short);

struct Plain {
  int value;
  Plain() : value(4000) {}
  int get() const;
};
int Plain::get() const { return value; }
template <class T> __host__ __device__ int fresh() { return T().get(); }

__host__ __device__ int position() { return threadIdx.x; }

struct Cell { int value = -1; };
struct Header {
  int count;
  __device__ Header() = default;
};

__global__ void run() {
  __device__ __shared__ int total;
  __shared__ struct { Cell cell; } wrapped;
  __shared__ Cell aligned __attribute__((aligned(16)));
  extern __shared__ Header header;
  __shared__ extern int words[4];
  total = weight('a') + weight(0) + weight(0l) + fresh<Plain>() + position();
  wrapped.cell.value = 1, aligned.value = 2, header.count = 3;
  printf("%d %d %d %d\n", total, wrapped.cell.value, aligned.value, words[0]);
}

int main() {
  Header header;
  run<<<1, 1, 4 * sizeof header>>>();
  cudaDeviceSynchronize();
}
