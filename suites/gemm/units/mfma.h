// CDNA's matrix cores. The three zeros in each call turn off broadcasts between lanes.
#pragma once

#include "amd.h"

template <class T>
struct Mfma;

template <class T>
using MatrixUnit = Mfma<T>;

template <>
struct Mfma<float> : AmdUnit<float, 4, float, f32x4, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_mfma_f32_16x16x4f32(a.part[i], b.part[i], sums, 0, 0, 0);
    }
};

template <>
struct Mfma<__half> : AmdUnit<__half, 16, f16x4, f32x4, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_mfma_f32_16x16x16f16(a.part[i], b.part[i], sums, 0, 0, 0);
    }
};

#if !defined(__gfx908__)
template <>
struct Mfma<double> : AmdUnit<double, 4, double, f64x4, ResultRows::Interleaved> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_mfma_f64_16x16x4f64(a.part[i], b.part[i], sums, 0, 0, 0);
    }
};

template <>
struct Mfma<wavecheck::bf16> : AmdUnit<wavecheck::bf16, 16, i16x4, f32x4, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a.part[i], b.part[i], sums, 0, 0, 0);
    }
};
#endif

// gfx942 replaced the 8-bit instruction with one twice as deep.
#if defined(__gfx908__) || defined(__gfx90a__)
template <>
struct Mfma<int8_t> : AmdUnit<int8_t, 16, int, i32x4, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_mfma_i32_16x16x16i8(a.part[i], b.part[i], sums, 0, 0, 0);
    }
};
#else
template <>
struct Mfma<int8_t> : AmdUnit<int8_t, 32, long, i32x4, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_mfma_i32_16x16x32_i8(a.part[i], b.part[i], sums, 0, 0, 0);
    }
};
#endif

// One instruction, two meanings: gfx942 reads its operands as FNUZ and gfx950 as OCP.
#if defined(__gfx942__) || defined(__gfx950__)
#if defined(__gfx942__)
using NativeFp8 = wavecheck::f8e4m3fnuz;
#else
using NativeFp8 = wavecheck::f8e4m3;
#endif

template <>
struct Mfma<NativeFp8> : AmdUnit<NativeFp8, 32, long, f32x4, ResultRows::Blocked> {
    __device__ static void multiply(Operand a, Operand b, Sums& sums) {
        for (int i = 0; i < PARTS; ++i)
            sums = __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(a.part[i], b.part[i], sums, 0, 0, 0);
    }
};
#endif
