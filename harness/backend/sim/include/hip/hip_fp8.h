// HIP's FP8 types, and the conversions under them.
#pragma once

#include "hip_bf16.h"
#include "hip_fp16.h"

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
using __hip_fp8_storage_t = unsigned char;
using __hip_fp8x2_storage_t = unsigned short;
using __hip_fp8x4_storage_t = unsigned;

namespace wavecheck::sim {

constexpr Format fp8_format(__hip_fp8_interpretation_t kind) { return Format(int(Format::Fp8) + kind); }

}  // namespace wavecheck::sim

inline __hip_fp8_storage_t __hip_cvt_float_to_fp8(float x, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind) {
    const float largest = kind == __HIP_E4M3 ? 448 : kind == __HIP_E4M3_FNUZ ? 240 : 57344;
    if (saturation == __HIP_SATFINITE && isfinite(x)) x = fminf(fmaxf(x, -largest), largest);
    return wavecheck_to_fp8(x, wavecheck::sim::fp8_format(kind), false, 0);
}

inline __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t x, __hip_fp8_interpretation_t kind) {
    return __half(wavecheck_from_fp8(x, wavecheck::sim::fp8_format(kind)));
}

inline __hip_fp8x2_storage_t __hip_cvt_float2_to_fp8x2(float2 v, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind) {
    return __hip_cvt_float_to_fp8(v.x, saturation, kind) | __hip_cvt_float_to_fp8(v.y, saturation, kind) << 8;
}

inline __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t x, __hip_fp8_interpretation_t kind) {
    return __half2(__hip_cvt_fp8_to_halfraw(x, kind), __hip_cvt_fp8_to_halfraw(x >> 8, kind));
}

#define WAVECHECK_FP8_FROM(one, One, two, Two, T, Pair)                                                         \
    inline __hip_fp8_storage_t __hip_cvt_##one##_to_fp8(One x, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind) { \
        return __hip_cvt_float_to_fp8(wavecheck::sim::narrowed(T(x)), saturation, kind);                        \
    }                                                                                                           \
    inline __hip_fp8x2_storage_t __hip_cvt_##two##_to_fp8x2(Two v, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind) { \
        return __hip_cvt_##one##_to_fp8(Pair(v).x, saturation, kind) | __hip_cvt_##one##_to_fp8(Pair(v).y, saturation, kind) << 8; \
    }

WAVECHECK_FP8_FROM(double, double, double2, double2, double, double2)
WAVECHECK_FP8_FROM(halfraw, __half_raw, halfraw2, __half2_raw, __half, __half2)
WAVECHECK_FP8_FROM(bfloat16raw, __hip_bfloat16_raw, bfloat16raw2, __hip_bfloat162_raw, __hip_bfloat16, __hip_bfloat162)

#undef WAVECHECK_FP8_FROM

#define WAVECHECK_FP8_VECTORS(pair, quad, KIND)                                                                 \
    struct pair {                                                                                               \
        __hip_fp8x2_storage_t __x;                                                                              \
                                                                                                                \
        pair() = default;                                                                                       \
        pair(float2 v) : __x(__hip_cvt_float2_to_fp8x2(v, __HIP_SATFINITE, KIND)) {}                            \
        pair(__half2 v) : pair(__half22float2(v)) {}                                                            \
        pair(__hip_bfloat162 v) : pair(__bfloat1622float2(v)) {}                                                \
        operator __half2() const { return __hip_cvt_fp8x2_to_halfraw2(__x, KIND); }                             \
        operator float2() const { return __half22float2(operator __half2()); }                                  \
    };                                                                                                          \
    struct quad {                                                                                               \
        __hip_fp8x4_storage_t __x;                                                                              \
                                                                                                                \
        quad() = default;                                                                                       \
        quad(float4 v) : __x(pair(float2(v.x, v.y)).__x | unsigned{pair(float2(v.z, v.w)).__x} << 16) {}        \
        operator float4() const {                                                                               \
            auto item = [&](int i) { return wavecheck_from_fp8(__x >> 8 * i & 0xff, wavecheck::sim::fp8_format(KIND)); }; \
            return {item(0), item(1), item(2), item(3)};                                                        \
        }                                                                                                       \
    };

WAVECHECK_FP8_VECTORS(__hip_fp8x2_e4m3, __hip_fp8x4_e4m3, __HIP_E4M3)
WAVECHECK_FP8_VECTORS(__hip_fp8x2_e5m2, __hip_fp8x4_e5m2, __HIP_E5M2)
WAVECHECK_FP8_VECTORS(__hip_fp8x2_e4m3_fnuz, __hip_fp8x4_e4m3_fnuz, __HIP_E4M3_FNUZ)
WAVECHECK_FP8_VECTORS(__hip_fp8x2_e5m2_fnuz, __hip_fp8x4_e5m2_fnuz, __HIP_E5M2_FNUZ)

#undef WAVECHECK_FP8_VECTORS

#define WAVECHECK_FP8_TYPE(name, KIND)                                                                          \
    struct name {                                                                                               \
        __hip_fp8_storage_t __x;                                                                                \
                                                                                                                \
        name() = default;                                                                                       \
        template <class T, wavecheck::sim::Only<wavecheck::sim::is_number<T> || wavecheck::sim::is_narrow<T>, int> = 0> \
        name(T value) : __x(__hip_cvt_float_to_fp8(wavecheck::sim::narrowed(value), __HIP_SATFINITE, KIND)) {}  \
        operator float() const { return wavecheck_from_fp8(__x, wavecheck::sim::fp8_format(KIND)); }            \
        template <class T, wavecheck::sim::Only<wavecheck::sim::is_narrow<T>, int> = 0>                         \
        operator T() const { return T(float(*this)); }                                                          \
    };

WAVECHECK_FP8_TYPE(__hip_fp8_e4m3, __HIP_E4M3)
WAVECHECK_FP8_TYPE(__hip_fp8_e5m2, __HIP_E5M2)
WAVECHECK_FP8_TYPE(__hip_fp8_e4m3_fnuz, __HIP_E4M3_FNUZ)
WAVECHECK_FP8_TYPE(__hip_fp8_e5m2_fnuz, __HIP_E5M2_FNUZ)

#undef WAVECHECK_FP8_TYPE
