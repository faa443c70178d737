// An object that is passed by value is the very one that its caller built and will destroy.
struct Owner {
  int *held;
  __device__ explicit Owner(int *count) : held(count) {}
  __device__ Owner(Owner &&other) : held(other.held) { other.held = nullptr; }
  __device__ ~Owner() { if (held) ++*held; }
};

struct Anchored {
  const Anchored *self = this;
  Anchored() = default;
  __device__ Anchored(const Anchored &) {}
};

struct Plain { int words[9]; };

__device__ void consume(Owner owner) { Owner taken(static_cast<Owner &&>(owner)); }
__noinline__ __device__ bool is_in_place(Anchored object) { return object.self == &object; }
__device__ int spoil(Plain copy) { return ++copy.words[3]; }

__global__ void run(Plain plain) {
  int releases = 0;
  void (*indirect)(Owner) = consume;
  consume(Owner(&releases));
  indirect(Owner(&releases));
  Anchored anchored;
  int first = spoil(plain), second = spoil(plain);
  printf("%d releases, in place %d, %d %d %d\n", releases, is_in_place(anchored), first, second, plain.words[3]);
}

int main() {
  run<<<1, 1>>>({{0, 0, 0, 7}});
  cudaDeviceSynchronize();
}
