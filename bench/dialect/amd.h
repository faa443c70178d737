// What a kernel text needs to compile with plain clang as HIP for an AMD GPU. Each name is clang's builtin or ocml's
// function, as in ROCm. Shuffles and ballots keep to the 32 lanes that the kernels assume.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define INLINE static inline __device__ __attribute__((always_inline))

typedef unsigned long size_t;
typedef _Float16 half;
struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct Index { unsigned x, y, z; };

#define AXES(name) (Index{__builtin_amdgcn_##name##_x(), __builtin_amdgcn_##name##_y(), __builtin_amdgcn_##name##_z()})
#define threadIdx AXES(workitem_id)
#define blockIdx AXES(workgroup_id)
#define blockDim AXES(workgroup_size)
#define gridDim (*(const __attribute__((address_space(4))) Index *)__builtin_amdgcn_implicitarg_ptr())

INLINE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
INLINE int wave_lane() { return __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0)); }
template <class T> INLINE T from_lane(T value, int lane) {
    return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute(lane << 2, __builtin_bit_cast(int, value)));
}
template <class T> INLINE T __shfl_xor_sync(unsigned, T value, int bits) { return from_lane(value, wave_lane() ^ bits); }
template <class T> INLINE T __shfl_up_sync(unsigned, T value, int distance) {
    return from_lane(value, (wave_lane() & 31) < distance ? wave_lane() : wave_lane() - distance);
}
INLINE unsigned __ballot_sync(unsigned, bool vote) { return __builtin_amdgcn_ballot_w64(vote) >> (wave_lane() & 32); }

template <class T, class U> INLINE T atomicAdd(T *address, U value) {
    return __hip_atomic_fetch_add(address, T(value), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T, class U, class V> INLINE T atomicCAS(T *address, U expected, V value) {
    T seen = expected;
    __hip_atomic_compare_exchange_strong(address, &seen, T(value), __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    return seen;
}

#define OCML(name)                                                               \
    extern "C" __device__ __attribute__((const)) float __ocml_##name##_f32(float);   \
    extern "C" __device__ __attribute__((const)) double __ocml_##name##_f64(double); \
    INLINE float name##f(float x) { return __ocml_##name##_f32(x); }             \
    INLINE double name(double x) { return __ocml_##name##_f64(x); }
OCML(cos) OCML(sin) OCML(exp) OCML(log) OCML(rsqrt) OCML(tanh)
#define sqrt __builtin_sqrt
#define sqrtf __builtin_sqrtf
#define fabsf __builtin_fabsf
#define floorf __builtin_floorf
#define fminf __builtin_fminf
#define fmaxf __builtin_fmaxf
#define abs __builtin_abs
#define __popc __builtin_popcount
#define __half2float float
#define __float2half half
#define make_float2(...) (float2{__VA_ARGS__})
#define make_float4(...) (float4{__VA_ARGS__})
template <class T, class U> INLINE auto min(T a, U b) { return a < b ? a : b; }
template <class T, class U> INLINE auto max(T a, U b) { return a > b ? a : b; }
