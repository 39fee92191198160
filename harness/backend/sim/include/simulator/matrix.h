// The MFMA and WMMA builtins. Each takes the operand types that clang's does.
#pragma once

#include "dot.h"
#include "language.h"

namespace wavecheck::sim::matrix {

#define WAVECHECK_VECTOR(name, T, count) typedef T name __attribute__((vector_size(count * sizeof(T))));
WAVECHECK_VECTOR(h4, _Float16, 4) WAVECHECK_VECTOR(h8, _Float16, 8) WAVECHECK_VECTOR(h16, _Float16, 16)
WAVECHECK_VECTOR(s2, short, 2) WAVECHECK_VECTOR(s4, short, 4) WAVECHECK_VECTOR(s8, short, 8) WAVECHECK_VECTOR(s16, short, 16)
WAVECHECK_VECTOR(i2, int, 2) WAVECHECK_VECTOR(i4, int, 4) WAVECHECK_VECTOR(i8, int, 8) WAVECHECK_VECTOR(i16, int, 16)
WAVECHECK_VECTOR(f4, float, 4) WAVECHECK_VECTOR(f8, float, 8) WAVECHECK_VECTOR(f16, float, 16) WAVECHECK_VECTOR(f32, float, 32)
WAVECHECK_VECTOR(i32, int, 32) WAVECHECK_VECTOR(d4, double, 4)
#undef WAVECHECK_VECTOR
using f1 = float;
using d1 = double;
using i1 = int;
using l1 = int64_t;

constexpr Format F64 = Format::F64, F32 = Format::F32, F16 = Format::F16, BF16 = Format::Bf16, I32 = Format::I32,
                 I8 = Format::I8, I4 = Format::I4;

template <class Operand, class Sums>
Sums multiply(const MatrixInstruction& instruction, Operand a, Operand b, Sums sums) {
    wavecheck_matrix(&instruction, &a, &b, &sums);
    return sums;
}

constexpr Format with_sign(Format format, bool is_signed) { return is_signed ? format : format == I8 ? Format::U8 : Format::U4; }

inline void refuse_broadcasts(int controls) {
    if (controls) wavecheck_unsupported("an MFMA builtin whose cbsz, abid or blgp is not 0");
}

}  // namespace wavecheck::sim::matrix

// Templates, so that only those in use are compiled.
#define WAVECHECK_MATRIX(name, Operand, Sums, parameters, check, ...)                           \
    template <class O = wavecheck::sim::matrix::Operand, class S = wavecheck::sim::matrix::Sums>\
    S __builtin_amdgcn_##name parameters {                                                      \
        using namespace wavecheck::sim;                                                         \
        using namespace wavecheck::sim::matrix;                                                 \
        check;                                                                                  \
        return matrix::multiply<O, S>({"__builtin_amdgcn_" #name, __VA_ARGS__}, a, b, sums);    \
    }
#define WAVECHECK_OPERANDS wavecheck::sim::Given<O> a, wavecheck::sim::Given<O> b, wavecheck::sim::Given<S> sums

#define WAVECHECK_MFMA(name, Operand, Sums, ...)                                                \
    WAVECHECK_MATRIX(mfma_##name, Operand, Sums, (WAVECHECK_OPERANDS, int cbsz, int abid, int blgp), \
                     refuse_broadcasts(cbsz | abid | blgp), Unit::Mfma, __VA_ARGS__, false)

#define WAVECHECK_PLAIN(name, Operand, Sums, unit, depth, A, B, SUM) \
    WAVECHECK_MATRIX(name, Operand, Sums, (WAVECHECK_OPERANDS), , Unit::unit, 16, depth, 1, A, B, SUM, false)
#define WAVECHECK_HALF(name, Operand, Sums, unit, depth, A, B, SUM) \
    WAVECHECK_MATRIX(name, Operand, Sums, (WAVECHECK_OPERANDS, bool high), , Unit::unit, 16, depth, 1, A, B, SUM, high)
#define WAVECHECK_INTEGER(name, Operand, Sums, unit, depth, A, B, SUM)                          \
    WAVECHECK_MATRIX(name, Operand, Sums,                                                       \
                     (bool a_signed, wavecheck::sim::Given<O> a, bool b_signed, wavecheck::sim::Given<O> b, \
                      wavecheck::sim::Given<S> sums, bool clamp), ,                             \
                     Unit::unit, 16, depth, 1, with_sign(A, a_signed), with_sign(B, b_signed), SUM, clamp)

#define WAVECHECK_GFX11(KIND, name, Operand, Sums, ...) WAVECHECK_##KIND(wmma_##name##_w32, Operand, Sums, WmmaGfx11, 16, __VA_ARGS__)
#define WAVECHECK_GFX12(KIND, name, Operand, Sums, ...) WAVECHECK_##KIND(wmma_##name##_w32_gfx12, Operand, Sums, WmmaGfx12, __VA_ARGS__)

// name, operand, sums, size, depth, blocks, formats of A, B and the sums
WAVECHECK_MFMA(f32_32x32x1f32, f1, f32, 32, 1, 2, F32, F32, F32)
WAVECHECK_MFMA(f32_16x16x1f32, f1, f16, 16, 1, 4, F32, F32, F32)
WAVECHECK_MFMA(f32_4x4x1f32, f1, f4, 4, 1, 16, F32, F32, F32)
WAVECHECK_MFMA(f32_32x32x2f32, f1, f16, 32, 2, 1, F32, F32, F32)
WAVECHECK_MFMA(f32_16x16x4f32, f1, f4, 16, 4, 1, F32, F32, F32)
WAVECHECK_MFMA(f32_32x32x4f16, h4, f32, 32, 4, 2, F16, F16, F32)
WAVECHECK_MFMA(f32_16x16x4f16, h4, f16, 16, 4, 4, F16, F16, F32)
WAVECHECK_MFMA(f32_4x4x4f16, h4, f4, 4, 4, 16, F16, F16, F32)
WAVECHECK_MFMA(f32_32x32x8f16, h4, f16, 32, 8, 1, F16, F16, F32)
WAVECHECK_MFMA(f32_16x16x16f16, h4, f4, 16, 16, 1, F16, F16, F32)
WAVECHECK_MFMA(f32_32x32x16_f16, h8, f16, 32, 16, 1, F16, F16, F32)
WAVECHECK_MFMA(f32_16x16x32_f16, h8, f4, 16, 32, 1, F16, F16, F32)
WAVECHECK_MFMA(f32_32x32x4bf16, s2, f16, 32, 4, 1, BF16, BF16, F32)
WAVECHECK_MFMA(f32_16x16x8bf16, s2, f4, 16, 8, 1, BF16, BF16, F32)
WAVECHECK_MFMA(f32_32x32x4bf16_1k, s4, f32, 32, 4, 2, BF16, BF16, F32)
WAVECHECK_MFMA(f32_16x16x4bf16_1k, s4, f16, 16, 4, 4, BF16, BF16, F32)
WAVECHECK_MFMA(f32_4x4x4bf16_1k, s4, f4, 4, 4, 16, BF16, BF16, F32)
WAVECHECK_MFMA(f32_32x32x8bf16_1k, s4, f16, 32, 8, 1, BF16, BF16, F32)
WAVECHECK_MFMA(f32_16x16x16bf16_1k, s4, f4, 16, 16, 1, BF16, BF16, F32)
WAVECHECK_MFMA(f64_16x16x4f64, d1, d4, 16, 4, 1, F64, F64, F64)
WAVECHECK_MFMA(i32_32x32x4i8, i1, i32, 32, 4, 2, I8, I8, I32)
WAVECHECK_MFMA(i32_16x16x4i8, i1, i16, 16, 4, 4, I8, I8, I32)
WAVECHECK_MFMA(i32_4x4x4i8, i1, i4, 4, 4, 16, I8, I8, I32)
WAVECHECK_MFMA(i32_32x32x8i8, i1, i16, 32, 8, 1, I8, I8, I32)
WAVECHECK_MFMA(i32_16x16x16i8, i1, i4, 16, 16, 1, I8, I8, I32)
WAVECHECK_MFMA(i32_32x32x16_i8, l1, i16, 32, 16, 1, I8, I8, I32)
WAVECHECK_MFMA(i32_16x16x32_i8, l1, i4, 16, 32, 1, I8, I8, I32)
WAVECHECK_MFMA(i32_32x32x32_i8, i4, i16, 32, 32, 1, I8, I8, I32)
WAVECHECK_MFMA(i32_16x16x64_i8, i4, i4, 16, 64, 1, I8, I8, I32)
WAVECHECK_MFMA(f32_32x32x16_fp8_fp8, l1, f16, 32, 16, 1, FP8, FP8, F32)
WAVECHECK_MFMA(f32_32x32x16_fp8_bf8, l1, f16, 32, 16, 1, FP8, BF8, F32)
WAVECHECK_MFMA(f32_32x32x16_bf8_fp8, l1, f16, 32, 16, 1, BF8, FP8, F32)
WAVECHECK_MFMA(f32_32x32x16_bf8_bf8, l1, f16, 32, 16, 1, BF8, BF8, F32)
WAVECHECK_MFMA(f32_16x16x32_fp8_fp8, l1, f4, 16, 32, 1, FP8, FP8, F32)
WAVECHECK_MFMA(f32_16x16x32_fp8_bf8, l1, f4, 16, 32, 1, FP8, BF8, F32)
WAVECHECK_MFMA(f32_16x16x32_bf8_fp8, l1, f4, 16, 32, 1, BF8, FP8, F32)
WAVECHECK_MFMA(f32_16x16x32_bf8_bf8, l1, f4, 16, 32, 1, BF8, BF8, F32)

WAVECHECK_GFX11(PLAIN, f32_16x16x16_f16, h16, f8, F16, F16, F32)
WAVECHECK_GFX11(PLAIN, f32_16x16x16_bf16, s16, f8, BF16, BF16, F32)
WAVECHECK_GFX11(HALF, f16_16x16x16_f16, h16, h16, F16, F16, F16)
WAVECHECK_GFX11(HALF, f16_16x16x16_f16_tied, h16, h16, F16, F16, F16)
WAVECHECK_GFX11(HALF, bf16_16x16x16_bf16, s16, s16, BF16, BF16, BF16)
WAVECHECK_GFX11(HALF, bf16_16x16x16_bf16_tied, s16, s16, BF16, BF16, BF16)
WAVECHECK_GFX11(INTEGER, i32_16x16x16_iu8, i4, i8, I8, I8, I32)
WAVECHECK_GFX11(INTEGER, i32_16x16x16_iu4, i2, i8, I4, I4, I32)

WAVECHECK_GFX12(PLAIN, f32_16x16x16_f16, h8, f8, 16, F16, F16, F32)
WAVECHECK_GFX12(PLAIN, f32_16x16x16_bf16, s8, f8, 16, BF16, BF16, F32)
WAVECHECK_GFX12(PLAIN, f16_16x16x16_f16, h8, h8, 16, F16, F16, F16)
WAVECHECK_GFX12(PLAIN, bf16_16x16x16_bf16, s8, s8, 16, BF16, BF16, BF16)
WAVECHECK_GFX12(PLAIN, f32_16x16x16_fp8_fp8, i2, f8, 16, FP8, FP8, F32)
WAVECHECK_GFX12(PLAIN, f32_16x16x16_fp8_bf8, i2, f8, 16, FP8, BF8, F32)
WAVECHECK_GFX12(PLAIN, f32_16x16x16_bf8_fp8, i2, f8, 16, BF8, FP8, F32)
WAVECHECK_GFX12(PLAIN, f32_16x16x16_bf8_bf8, i2, f8, 16, BF8, BF8, F32)
WAVECHECK_GFX12(INTEGER, i32_16x16x16_iu8, i2, i8, 16, I8, I8, I32)
WAVECHECK_GFX12(INTEGER, i32_16x16x16_iu4, i1, i8, 16, I4, I4, I32)
WAVECHECK_GFX12(INTEGER, i32_16x16x32_iu4, i2, i8, 32, I4, I4, I32)

#undef WAVECHECK_GFX11
#undef WAVECHECK_GFX12
#undef WAVECHECK_HALF
#undef WAVECHECK_INTEGER
#undef WAVECHECK_MATRIX
#undef WAVECHECK_MFMA
#undef WAVECHECK_OPERANDS
#undef WAVECHECK_PLAIN
