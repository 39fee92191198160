// HIP's device side in terms of CUDA's.
#pragma once

#define __HIP_PLATFORM_NVIDIA__ 1
#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1

// This comes first, since it declares functions under names that become macros below.
#include <cuda_fp16.h>

#include <wavecheck/indices.h>

#include "vector_operators.h"
#ifndef __CUDACC_RTC__
#include "host_api.h"
#endif

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__

// NVIDIA's compilers have no such type in device code.
#define _Float16 __half

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// A constant, as in HIP 5 and 6. The macro only renames, so a kernel can still declare its own.
constexpr int wavecheck_warp_size = 32;
#define warpSize wavecheck_warp_size

// An AMD wave runs in lockstep. Here every lane that has not returned must reach the call.
#define WAVECHECK_SHUFFLE(name)                                                                         \
    template <class T> __device__ inline auto wavecheck_##name(T value, int lane, int width = 32) {     \
        return __##name##_sync(0xffffffffu, value, lane, width);                                        \
    }
WAVECHECK_SHUFFLE(shfl)
WAVECHECK_SHUFFLE(shfl_up)
WAVECHECK_SHUFFLE(shfl_down)
WAVECHECK_SHUFFLE(shfl_xor)
#undef WAVECHECK_SHUFFLE

__device__ inline unsigned long long wavecheck_ballot(int holds) { return __ballot_sync(0xffffffffu, holds); }
__device__ inline int wavecheck_any(int holds) { return __any_sync(0xffffffffu, holds); }
__device__ inline int wavecheck_all(int holds) { return __all_sync(0xffffffffu, holds); }

// CUDA still declares some of these, to refuse them. The macros only rename, since libcu++ has classes of these names.
#define __shfl wavecheck_shfl
#define __shfl_up wavecheck_shfl_up
#define __shfl_down wavecheck_shfl_down
#define __shfl_xor wavecheck_shfl_xor
#define __ballot wavecheck_ballot
#define __ballot64 wavecheck_ballot
#define __any wavecheck_any
#define __all wavecheck_all

__device__ inline unsigned __lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

#define __builtin_trap() __trap()
#define __builtin_nontemporal_load(address) (*(address))
#define __builtin_nontemporal_store(value, address) void(*(address) = (value))
#ifdef __CUDACC_RTC__
__device__ inline void abort() { __trap(); }
#endif

#include "atomics.h"
