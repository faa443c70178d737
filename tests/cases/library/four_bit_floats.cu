// Conversions to and from e2m1, on both sides. NVIDIA's header gives the expected output.
#include <cstdio>
#include <cuda_fp4.h>
#include <initializer_list>

__host__ __device__ void show(float step) {
  for (cudaRoundMode mode : {cudaRoundNearest, cudaRoundZero}) {
    for (int i = -28; i <= 28; ++i) printf("%x", __nv_cvt_float_to_fp4(i * step, __NV_E2M1, mode));
    printf(" %x %x\n", __nv_cvt_double_to_fp4(NAN, __NV_E2M1, mode), __nv_cvt_float_to_fp4(-INFINITY, __NV_E2M1, mode));
  }
  __nv_fp4x4_e2m1 four(make_float4(step * 2, -1.5f, 4.9f, 100));
  float4 back = float4(four);
  __half2 pair = __nv_cvt_fp4x2_to_halfraw2(0xd1, __NV_E2M1);
  printf("%x: %g %g %g %g; %g %g\n", four.__x, back.x, back.y, back.z, back.w, float(pair.x), float(pair.y));
}

__global__ void run(float step) { show(step); }

int main() {
  show(0.25f);
  run<<<1, 1>>>(0.25f);
  cudaDeviceSynchronize();
}
