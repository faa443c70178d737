// What a kernel text needs to compile as SYCL. Each name becomes the construct that a port of CUDA code would use.
// The runner turns each `__shared__` array into a SHARED.
#include <sycl/sycl.hpp>

#define __global__ static inline
#define __device__ static inline
#define __constant__ static constexpr
#define GLOBAL
#define USES_WARPS

#define ITEM sycl::ext::oneapi::this_work_item::get_nd_item<3>()
#define SHARED(type) *sycl::ext::oneapi::group_local_memory_for_overwrite<type>(ITEM.get_group())

using sycl::half;
typedef unsigned char uchar;
typedef unsigned int uint;
typedef unsigned long ulong;

struct Axes { uint x, y, z; };
#define AXES(query) Axes{uint(ITEM.query(2)), uint(ITEM.query(1)), uint(ITEM.query(0))}
#define threadIdx AXES(get_local_id)
#define blockIdx AXES(get_group)
#define blockDim AXES(get_local_range)
#define gridDim AXES(get_group_range)
#define GLOBAL_X ITEM.get_global_id(2)
#define GLOBAL_Y ITEM.get_global_id(1)
#define GLOBAL_Z ITEM.get_global_id(0)
#define GRID_THREADS ITEM.get_global_range(2)

#define __syncthreads() sycl::group_barrier(ITEM.get_group())
#define __shfl_up_sync(mask, value, distance) sycl::shift_group_right(ITEM.get_sub_group(), value, distance)
#define __shfl_xor_sync(mask, value, bits) sycl::permute_group_by_xor(ITEM.get_sub_group(), value, bits)
static inline uint __ballot_sync(uint, bool condition) {
    uint bits;
    sycl::ext::oneapi::group_ballot(ITEM.get_sub_group(), condition).extract_bits(bits);
    return bits;
}

template <class T> using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;
template <class T, class U> T atomicAdd(T *address, U value) { return Atomic<T>(*address).fetch_add(value); }
template <class T> T atomicCAS(T *address, std::common_type_t<T> expected, std::common_type_t<T> value) {
    Atomic<T>(*address).compare_exchange_strong(expected, value);
    return expected;
}
#define ADD_FLOAT atomicAdd

struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
#define make_float2(...) float2{__VA_ARGS__}
#define make_float4(...) float4{__VA_ARGS__}
#define LOAD_HALF(array, index) float((array)[index])
#define STORE_HALF(array, index, value) ((array)[index] = half(value))

template <class A, class B> auto min(A a, B b) { return sycl::min(std::common_type_t<A, B>(a), std::common_type_t<A, B>(b)); }
template <class A, class B> auto max(A a, B b) { return sycl::max(std::common_type_t<A, B>(a), std::common_type_t<A, B>(b)); }
#define __popc sycl::popcount
#define abs sycl::abs
#define log sycl::log
#define sqrt sycl::sqrt
#define cosf sycl::cos
#define expf sycl::exp
#define fabsf sycl::fabs
#define floorf sycl::floor
#define fmaxf sycl::fmax
#define fminf sycl::fmin
#define logf log
#define rsqrtf sycl::rsqrt
#define sinf sycl::sin
#define sqrtf sqrt
#define tanhf sycl::tanh

// The runner's way into the runtime, as in cuda.h.
static sycl::queue &the_queue() {
    static auto *queue = new sycl::queue(sycl::property::queue::in_order());
    return *queue;
}
static std::string last_error;
template <class Action> static int attempt(Action action) try {
    return action(), 0;
} catch (const sycl::exception &error) {
    return last_error = error.what(), 1;
}

template <class... Parameters, class Body> static void with_arguments(void (*)(Parameters...), void **arguments, Body body) {
    std::apply(body, std::tuple{*static_cast<Parameters *>(*arguments++)...});
}
using Launcher = void (*)(sycl::nd_range<3>, void **);
#define KERNEL(name, attributes)                                                                       \
    static void launch_##name(sycl::nd_range<3> space, void **arguments) {                             \
        with_arguments(name, arguments, [&](auto... values) {                                          \
            the_queue().parallel_for(space, [=](sycl::nd_item<3>) attributes { name(values...); });    \
        });                                                                                            \
    }                                                                                                  \
    extern "C" Launcher bench_kernel_##name() { return launch_##name; }

extern "C" {
int bench_allocate(void **address, size_t bytes) { return attempt([&] { *address = sycl::malloc_device(bytes, the_queue()); }); }
int bench_free(void *address) { return attempt([&] { sycl::free(address, the_queue()); }); }
int bench_upload(void *to, const void *from, size_t bytes) { return attempt([&] { the_queue().memcpy(to, from, bytes).wait(); }); }
int bench_download(void *to, const void *from, size_t bytes) { return bench_upload(to, from, bytes); }
int bench_synchronise() { return attempt([] { the_queue().wait_and_throw(); }); }
const char *bench_error_text(int) { return last_error.c_str(); }
int bench_launch(Launcher kernel, const uint *grid, const uint *block, void **arguments) {
    sycl::range<3> groups(grid[2], grid[1], grid[0]), local(block[2], block[1], block[0]);
    return attempt([&] { kernel({groups * local, local}, arguments); });
}
}
