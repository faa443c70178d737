// What a kernel text needs to compile as OpenCL C. Each name becomes the construct an OpenCL programmer would write.
#define __global__ __kernel
#define __device__ static inline
#define __shared__ __local
#define __constant__ __constant
#define __restrict__ restrict
#define GLOBAL __global

#define threadIdx ((uint3)(get_local_id(0), get_local_id(1), get_local_id(2)))
#define blockIdx ((uint3)(get_group_id(0), get_group_id(1), get_group_id(2)))
#define blockDim ((uint3)(get_local_size(0), get_local_size(1), get_local_size(2)))
#define gridDim ((uint3)(get_num_groups(0), get_num_groups(1), get_num_groups(2)))
#define GLOBAL_X get_global_id(0)
#define GLOBAL_Y get_global_id(1)
#define GLOBAL_Z get_global_id(2)
#define GRID_THREADS get_global_size(0)

#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define __popc popcount
#define atomicAdd atomic_add
#define atomicCAS atomic_cmpxchg

#define LOAD_HALF(array, index) vload_half(index, array)
#define STORE_HALF(array, index, value) vstore_half(value, index, array)
#define make_float2(x, y) ((float2)(x, y))
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))

#define cosf cos
#define expf exp
#define fabsf fabs
#define floorf floor
#define fmaxf fmax
#define fminf fmin
#define logf log
#define rsqrtf rsqrt
#define sinf sin
#define sqrtf sqrt
#define tanhf tanh

#ifdef __NV_CL_C_VERSION
// NVIDIA's driver has neither sub-groups nor float atomics, and takes inline PTX instead.
#define USES_WARPS
#define SHUFFLE(name, mode, limit, type)                                                                    \
    static inline type __attribute__((overloadable)) name(uint mask, type value, uint lane) {              \
        uint result;                                                                                        \
        asm volatile("shfl.sync." mode ".b32 %0, %1, %2, " limit ", -1;" : "=r"(result) : "r"(as_uint(value)), "r"(lane)); \
        return as_##type(result);                                                                           \
    }
#define SHUFFLES(type) SHUFFLE(__shfl_up_sync, "up", "0", type) SHUFFLE(__shfl_xor_sync, "bfly", "31", type)
SHUFFLES(int) SHUFFLES(uint) SHUFFLES(float)

static inline uint __ballot_sync(uint mask, int condition) {
    uint result;
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }" : "=r"(result) : "r"(condition));
    return result;
}

static inline void ADD_FLOAT(volatile __global float *address, float value) {
    asm volatile("red.global.add.f32 [%0], %1;" : : "l"((ulong)address), "f"(value) : "memory");
}
#else
#define USES_WARPS __attribute__((intel_reqd_sub_group_size(32)))
#define __shfl_up_sync(mask, value, distance) sub_group_shuffle(value, (get_sub_group_local_id() - (distance)) & 31)
#define __shfl_xor_sync(mask, value, bits) sub_group_shuffle_xor(value, bits)
#define __ballot_sync(mask, condition) sub_group_ballot(condition).x

// A CPU has no such instruction, so every runtime makes this loop of it.
static inline void ADD_FLOAT(volatile __global float *address, float value) {
    for (int seen = as_int(*address), expected = ~seen; seen != expected;) {
        expected = seen;
        seen = atomic_cmpxchg((volatile __global int *)address, expected, as_int(as_float(expected) + value));
    }
}
#endif
