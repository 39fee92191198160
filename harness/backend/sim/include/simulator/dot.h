// The dot-product and FP8 conversion builtins.
#pragma once

#include "language.h"

namespace wavecheck::sim {

// What "fp8" and "bf8" mean in an instruction's name.
constexpr Format FP8 = WAVECHECK_FP8_IS_FNUZ ? Format::Fp8Fnuz : Format::Fp8;
constexpr Format BF8 = WAVECHECK_FP8_IS_FNUZ ? Format::Bf8Fnuz : Format::Bf8;

inline int64_t field(unsigned word, int bits, int index, bool is_signed) {
    const unsigned top = word << (32 - bits - index * bits);
    return is_signed ? int64_t{int(top) >> (32 - bits)} : int64_t{top >> (32 - bits)};
}

template <class Sum>
Sum dot(int bits, bool a_signed, unsigned a, bool b_signed, unsigned b, Sum start, bool clamp) {
    int64_t sum = start;
    for (int i = 0; i < 32 / bits; ++i) sum += field(a, bits, i, a_signed) * field(b, bits, i, b_signed);
    constexpr int64_t LOWEST = Sum(-1) < 0 ? INT32_MIN : 0, HIGHEST = LOWEST + UINT32_MAX;
    return Sum(!clamp ? sum : sum < LOWEST ? LOWEST : sum > HIGHEST ? HIGHEST : sum);
}

inline double dot_input(_Float16 x) { return WAVECHECK_FLUSHES_SUBNORMALS && __builtin_fabsf(x) < 0x1p-14f ? 0 : float(x); }
inline double dot_input(short bf16) { return cast<float>(unsigned(bf16) << 16); }

template <class Pair>
double dot2(Pair a, Pair b, double sum) { return sum + dot_input(a[0]) * dot_input(b[0]) + dot_input(a[1]) * dot_input(b[1]); }

inline float clamped(float x, bool clamp) { return !clamp ? x : x > 0 ? x < 1 ? x : 1 : 0; }

inline float dot4(Format a_format, unsigned a, Format b_format, unsigned b, double sum) {
    for (int i = 0; i < 32; i += 8) sum += double(wavecheck_from_fp8(a >> i, a_format)) * wavecheck_from_fp8(b >> i, b_format);
    return sum;
}

inline int with_field(unsigned word, int bits, int index, unsigned value) {
    return (word & ~(((1u << bits) - 1) << index * bits)) | value << index * bits;
}

using Halves = Vector<_Float16, 2>;
using Shorts = Vector<short, 2>;
using UnsignedShorts = Vector<unsigned short, 2>;

}  // namespace wavecheck::sim

inline int __builtin_amdgcn_sdot4(int a, int b, int sum, bool clamp) { return wavecheck::sim::dot(8, true, a, true, b, sum, clamp); }
inline int __builtin_amdgcn_sdot8(int a, int b, int sum, bool clamp) { return wavecheck::sim::dot(4, true, a, true, b, sum, clamp); }
inline unsigned __builtin_amdgcn_udot4(unsigned a, unsigned b, unsigned sum, bool clamp) { return wavecheck::sim::dot(8, false, a, false, b, sum, clamp); }
inline unsigned __builtin_amdgcn_udot8(unsigned a, unsigned b, unsigned sum, bool clamp) { return wavecheck::sim::dot(4, false, a, false, b, sum, clamp); }

inline int __builtin_amdgcn_sudot4(bool a_signed, int a, bool b_signed, int b, int sum, bool clamp) {
    return wavecheck::sim::dot(8, a_signed, a, b_signed, b, sum, clamp);
}

inline int __builtin_amdgcn_sudot8(bool a_signed, int a, bool b_signed, int b, int sum, bool clamp) {
    return wavecheck::sim::dot(4, a_signed, a, b_signed, b, sum, clamp);
}

inline int __builtin_amdgcn_sdot2(wavecheck::sim::Shorts a, wavecheck::sim::Shorts b, int sum, bool clamp) {
    return wavecheck::sim::dot(16, true, unsigned(a), true, unsigned(b), sum, clamp);
}

inline unsigned __builtin_amdgcn_udot2(wavecheck::sim::UnsignedShorts a, wavecheck::sim::UnsignedShorts b, unsigned sum, bool clamp) {
    return wavecheck::sim::dot(16, false, unsigned(a), false, unsigned(b), sum, clamp);
}

inline float __builtin_amdgcn_fdot2(wavecheck::sim::Halves a, wavecheck::sim::Halves b, float sum, bool clamp) {
    return wavecheck::sim::clamped(wavecheck::sim::dot2(a, b, sum), clamp);
}

inline _Float16 __builtin_amdgcn_fdot2_f16_f16(wavecheck::sim::Halves a, wavecheck::sim::Halves b, _Float16 sum) {
    return wavecheck::sim::dot2(a, b, sum);
}

inline float __builtin_amdgcn_fdot2_f32_bf16(wavecheck::sim::Shorts a, wavecheck::sim::Shorts b, float sum, bool clamp) {
    return wavecheck::sim::clamped(wavecheck::sim::dot2(a, b, sum), clamp);
}

#define WAVECHECK_DOT4(name, A, B) \
    inline float __builtin_amdgcn_dot4_f32_##name(unsigned a, unsigned b, float sum) { return wavecheck::sim::dot4(wavecheck::sim::A, a, wavecheck::sim::B, b, sum); }

WAVECHECK_DOT4(fp8_fp8, FP8, FP8)
WAVECHECK_DOT4(fp8_bf8, FP8, BF8)
WAVECHECK_DOT4(bf8_fp8, BF8, FP8)
WAVECHECK_DOT4(bf8_bf8, BF8, BF8)

#define WAVECHECK_CONVERSIONS(name, FORMAT)                                                                               \
    inline float __builtin_amdgcn_cvt_f32_##name(int word, int byte) { return wavecheck_from_fp8(word >> 8 * byte, FORMAT); } \
    inline wavecheck::sim::Vector<float, 2> __builtin_amdgcn_cvt_pk_f32_##name(int word, bool high) {                     \
        return wavecheck::sim::Vector<float, 2>{wavecheck_from_fp8(word >> 16 * high, FORMAT),                            \
                                                wavecheck_from_fp8(word >> (16 * high + 8), FORMAT)};                     \
    }                                                                                                                     \
    inline int __builtin_amdgcn_cvt_pk_##name##_f32(float a, float b, int old, bool high) {                               \
        const unsigned pair = wavecheck_to_fp8(a, FORMAT, false, 0) | wavecheck_to_fp8(b, FORMAT, false, 0) << 8;         \
        return wavecheck::sim::with_field(old, 16, high, pair);                                                           \
    }                                                                                                                     \
    inline int __builtin_amdgcn_cvt_sr_##name##_f32(float x, int noise, int old, int byte) {                              \
        return wavecheck::sim::with_field(old, 8, byte, wavecheck_to_fp8(x, FORMAT, true, noise));                        \
    }

WAVECHECK_CONVERSIONS(fp8, wavecheck::sim::FP8)
WAVECHECK_CONVERSIONS(bf8, wavecheck::sim::BF8)

#undef WAVECHECK_CONVERSIONS
#undef WAVECHECK_DOT4
