// `new` in a kernel keeps an alignment beyond the heap's own, and `delete` gives the whole block back.
struct alignas(256) Line { int value; };

__global__ void run() {
  int aligned = 0;
  for (int round = 0; round < 20000; ++round) {
    Line *one = new Line{round}, *three = new Line[3];
    aligned += one && three && (size_t(one) | size_t(three)) % 256 == 0 && one->value == round;
    delete one;
    delete[] three;
  }
  printf("%d\n", aligned);
}

int main() {
  run<<<1, 1>>>();
  cudaDeviceSynchronize();
}
