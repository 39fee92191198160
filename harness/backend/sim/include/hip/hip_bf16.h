// `__hip_bfloat16` and `__hip_bfloat162`.
#pragma once

#include "hip_runtime.h"
#include "simulator/narrow.h"

struct __hip_bfloat16_raw {
    unsigned short x;
};

struct alignas(4) __hip_bfloat162_raw {
    unsigned short x, y;
};

struct __hip_bfloat16 {
    unsigned short data;

    __hip_bfloat16() = default;
    constexpr __hip_bfloat16(const __hip_bfloat16_raw& raw) : data(raw.x) {}
    __hip_bfloat16(float value) {
        const unsigned bits = __float_as_uint(value);
        data = value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
    template <class T, wavecheck::sim::Only<wavecheck::sim::is_number<T>, int> = 0>
    __hip_bfloat16(T value) : __hip_bfloat16(wavecheck::sim::narrowed(value)) {}

    operator float() const { return __uint_as_float(unsigned{data} << 16); }
    operator __hip_bfloat16_raw() const { return {data}; }

    WAVECHECK_NARROW_OPERATORS(__hip_bfloat16)
};

struct alignas(4) __hip_bfloat162 {
    __hip_bfloat16 x, y;

    __hip_bfloat162() = default;
    constexpr __hip_bfloat162(const __hip_bfloat16& x, const __hip_bfloat16& y) : x(x), y(y) {}
    constexpr __hip_bfloat162(const __hip_bfloat162_raw& raw) : x(__hip_bfloat16_raw{raw.x}), y(__hip_bfloat16_raw{raw.y}) {}
    operator __hip_bfloat162_raw() const { return {x.data, y.data}; }
    operator float2() const { return {float(x), float(y)}; }

    WAVECHECK_PAIR_OPERATORS(__hip_bfloat162)
};

WAVECHECK_NARROW_CONVERSIONS(__hip_bfloat16, __hip_bfloat162, bfloat16)
