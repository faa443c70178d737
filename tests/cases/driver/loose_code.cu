// Statements and expressions that nvcc and gcc take, and clang by itself does not.
// Flags: -O2 -w
#include <algorithm>
using namespace std;

#define UNROLL _Pragma("unroll")
#define LOW_BITS(pointer) ((unsigned)(pointer) & 15)

template <class T> __host__ __device__ T max(T a, T b) { return a < b ? b : a; }

template <class T> struct Copier {
  template <int N> static __device__ void copy(T *to, T *from) { to[0] = from[N]; }
};
template <class T, int N> __device__ void copy(T *words) { Copier<T>::copy<N>(words, words); }

__global__ void run(void *memory, int choice) {
  int *words = static_cast<int *>(memory + 2 * sizeof(int) - 4);
  memory += 8 >> 1;
  UNROLL
  words[1] = LOW_BITS(words) + (int(memory) & 255) * 10 + (words > 0) * 100;
#pragma unroll
  copy<int, 1>(words);
  switch (choice) {
  case 0:
    const int unused = 1, other = 2;
    words[0] = unused + other;
    break;
  case 1: int step = 1000;
    int more = step;
    words[0] += more;
  default:
    printf("%d\n", words[0]);
  }
#pragma unroll
}

static volatile int length = 70000;

main() {
  void *memory;
  cudaMalloc(&memory, 64);
  run<<<1, 1>>>(memory, 1);
  cudaDeviceSynchronize();
  unsigned *squares = new unsigned[length];
  int wrong = 0, size = length;
  for (unsigned i = 0; i < size; ++i) squares[i] = i * i;
  for (int i = 0; i < size; ++i) wrong += (long long)int(squares[i]) != (long long)(i * i);
  float rows[size / 10000][2] = {0.0f};
  for (auto &row : rows) wrong += row[1] != 0;
  printf("%ld %d %d\n", max(2l, 7l), wrong, 3 < size < 2);
}
