// RDNA 4's WMMA in wave32. Unlike RDNA 3's, it splits the operands between the halves of the wave.
#pragma once

#include "amd.h"

template <class T>
struct WmmaGfx12;

template <class T>
using MatrixUnit = WmmaGfx12<T>;

template <>
struct WmmaGfx12<__half> : AmdUnit<__half, 16, f16x8, f32x8, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a.part[i], b.part[i], sums);
    }
};

template <>
struct WmmaGfx12<wavecheck::bf16> : AmdUnit<wavecheck::bf16, 16, i16x8, f32x8, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a.part[i], b.part[i], sums);
    }
};

template <>
struct WmmaGfx12<int8_t> : AmdUnit<int8_t, 16, i32x2, i32x8, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        constexpr bool SIGNED = true, CLAMP = false;
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(SIGNED, a.part[i], SIGNED, b.part[i],
                                                                    sums, CLAMP);
    }
};

template <>
struct WmmaGfx12<wavecheck::f8e4m3> : AmdUnit<wavecheck::f8e4m3, 16, i32x2, f32x8, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(a.part[i], b.part[i], sums);
    }
};
