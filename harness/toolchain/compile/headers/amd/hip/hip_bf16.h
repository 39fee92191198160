// ROCm has this header from 5.7 on, and an installation of hipRTC alone has no headers at all.
#pragma once

#if defined(_HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_)
// The newest releases of hipRTC have it built in.
#elif HIP_VERSION >= 50700000 && __has_include(<hip/amd_detail/amd_hip_bf16.h>)
#include_next <hip/hip_bf16.h>
#else
struct __hip_bfloat16 : wavecheck::bf16 {
    __hip_bfloat16() = default;
    __host__ __device__ __hip_bfloat16(float value) : wavecheck::bf16(value) {}
};

struct alignas(4) __hip_bfloat162 {
    __hip_bfloat16 x, y;
};

__host__ __device__ inline __hip_bfloat16 __float2bfloat16(float _x) { return _x; }
__host__ __device__ inline float __bfloat162float(__hip_bfloat16 _x) { return _x; }
__host__ __device__ inline __hip_bfloat162 __float22bfloat162_rn(float2 _v) { return {_v.x, _v.y}; }
__host__ __device__ inline float2 __bfloat1622float2(__hip_bfloat162 _v) { return float2(float(_v.x), float(_v.y)); }
#endif
