// The narrow floating-point types, in software, so that they are the same on every target.
#pragma once

namespace wavecheck {
namespace detail {

template <class To, class From>
__host__ __device__ inline To reinterpret(From from) {
    To to;
#ifdef __CUDACC__
    memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

// Drops the low `shift` bits, rounding to nearest and ties to even.
__host__ __device__ inline uint32_t round_off(uint32_t value, int shift) {
    return (value + (1u << (shift - 1)) - 1 + ((value >> shift) & 1)) >> shift;
}

// `largest` is the code of the largest finite value. An FNUZ format has no negative zero: that code is its NaN.
__host__ __device__ inline uint8_t to_fp8(float value, int mantissa, int bias, uint32_t largest, bool fnuz) {
    const uint32_t bits = reinterpret<uint32_t>(value);
    const uint32_t sign = bits >> 31 << 7;
    if ((bits & 0x7fffffff) > 0x7f800000) return uint8_t(fnuz ? 0x80 : sign | 0x7f);

    const int exponent = int(bits >> 23 & 0xff) - 127 + bias;
    const uint32_t fraction = bits & 0x7fffff;
    uint32_t code = 0;
    if (exponent > 0) {
        code = round_off(uint32_t(exponent) << 23 | fraction, 23 - mantissa);
    } else if (exponent >= -mantissa) {
        code = round_off(0x800000 | fraction, 24 - mantissa - exponent);
    }
    if (code > largest) code = largest;
    return uint8_t(fnuz && code == 0 ? 0 : sign | code);
}

__host__ __device__ inline float from_fp8(uint32_t bits, int mantissa, int bias, uint32_t largest, bool fnuz) {
    const uint32_t sign = bits >> 7 << 31;
    const uint32_t code = bits & 0x7f;
    if (fnuz ? bits == 0x80 : code > largest) {
        // Only E5M2 has an infinity.
        return reinterpret<float>(code == 0x7c ? sign | 0x7f800000 : 0x7fc00000u);
    }
    if (code >> mantissa == 0) {
        const float magnitude = float(code) * reinterpret<float>(uint32_t(128 - bias - mantissa) << 23);
        return reinterpret<float>(sign | reinterpret<uint32_t>(magnitude));
    }
    return reinterpret<float>(sign | ((code << (23 - mantissa)) + (uint32_t(127 - bias) << 23)));
}

}  // namespace detail

using f16 = __half;

struct bf16 {
    uint16_t bits;

    bf16() = default;
    // Library templates write `T sum = 0` and `y[i] = x[i] * scale`.
#ifdef WAVECHECK_EXPLICIT_BF16
    explicit
#endif
    __host__ __device__ bf16(float value) {
        const uint32_t wide = detail::reinterpret<uint32_t>(value);
        const bool is_nan = (wide & 0x7fffffff) > 0x7f800000;
        bits = uint16_t(is_nan ? wide >> 16 | 0x40 : detail::round_off(wide, 16));
    }
    __host__ __device__ operator float() const { return detail::reinterpret<float>(uint32_t(bits) << 16); }

    __host__ __device__ bf16& operator+=(float other) { return *this = bf16(float(*this) + other); }
    __host__ __device__ bf16& operator-=(float other) { return *this = bf16(float(*this) - other); }
    __host__ __device__ bf16& operator*=(float other) { return *this = bf16(float(*this) * other); }
    __host__ __device__ bf16& operator/=(float other) { return *this = bf16(float(*this) / other); }
};

// Conversion from float rounds to nearest even, and saturates to the largest finite value.
#define WAVECHECK_FP8(name, ...)                                                                     \
    struct name {                                                                                    \
        uint8_t bits;                                                                                \
                                                                                                     \
        name() = default;                                                                            \
        __host__ __device__ explicit name(float value) : bits(detail::to_fp8(value, __VA_ARGS__)) {} \
        __host__ __device__ operator float() const { return detail::from_fp8(bits, __VA_ARGS__); }   \
    }

WAVECHECK_FP8(f8e4m3, 3, 7, 0x7e, false);
WAVECHECK_FP8(f8e5m2, 2, 15, 0x7b, false);
WAVECHECK_FP8(f8e4m3fnuz, 3, 8, 0x7f, true);
WAVECHECK_FP8(f8e5m2fnuz, 2, 16, 0x7f, true);

#undef WAVECHECK_FP8

// A power of two, as the scale of a block of narrow values.
struct e8m0 {
    uint8_t bits;

    __host__ __device__ operator float() const {
        return detail::reinterpret<float>(bits == 0xff ? 0x7fc00000u : bits == 0 ? 0x400000u : uint32_t(bits) << 23);
    }
};

// Two values in one byte. Number 0 is the low nibble.
struct u4x2 {
    uint8_t bits;

    __host__ __device__ int operator[](int nth) const { return bits >> 4 * nth & 15; }
};

struct i4x2 {
    uint8_t bits;

    __host__ __device__ int operator[](int nth) const { return (u4x2{bits}[nth] ^ 8) - 8; }
};

struct f4e2m1x2 {
    uint8_t bits;

    __host__ __device__ float operator[](int nth) const {
        const int code = u4x2{bits}[nth], size = code & 7;
        const int halves = size < 2 ? size : (2 + size % 2) << (size / 2 - 1);
        return (code < 8 ? 0.5f : -0.5f) * float(halves);
    }
};

}  // namespace wavecheck
