// RDNA 3's WMMA in wave32. Each half of the wave holds a whole copy of both operands.
#pragma once

#include "amd.h"

template <class T>
struct WmmaGfx11;

template <class T>
using MatrixUnit = WmmaGfx11<T>;

template <>
struct WmmaGfx11<__half> : AmdUnit<__half, 16, f16x16, f32x8, ResultRows::Interleaved> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a.part[0], b.part[0], sums);
    }
};

template <>
struct WmmaGfx11<wavecheck::bf16> : AmdUnit<wavecheck::bf16, 16, i16x16, f32x8, ResultRows::Interleaved> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        sums = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a.part[0], b.part[0], sums);
    }
};

template <>
struct WmmaGfx11<int8_t> : AmdUnit<int8_t, 16, i32x4, i32x8, ResultRows::Interleaved> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        constexpr bool SIGNED = true, CLAMP = false;
        sums = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(SIGNED, a.part[0], SIGNED, b.part[0], sums, CLAMP);
    }
};
