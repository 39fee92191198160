// `__half` and `__half2`.
#pragma once

#include "hip_runtime.h"
#include "simulator/narrow.h"

struct __half_raw {
    union {
        _Float16 data;
        unsigned short x;
    };
};

struct __half2_raw {
    union {
        struct {
            __half_raw x, y;
        };
        wavecheck::sim::Halves data;
    };
};

struct __half {
    _Float16 data;

    __half() = default;
    constexpr __half(const __half_raw& raw) : data(raw.data) {}
    constexpr __half(_Float16 value) : data(value) {}
    template <class T, wavecheck::sim::Only<wavecheck::sim::is_number<T>, int> = 0>
    constexpr __half(T value) : data(static_cast<_Float16>(value)) {}

    constexpr operator float() const { return data; }
    template <class T, wavecheck::sim::Only<wavecheck::sim::is_one_of<T, _Float16>, int> = 0>
    constexpr operator T() const { return data; }
    operator __half_raw() const { return {{data}}; }

    WAVECHECK_NARROW_OPERATORS(__half)
};

struct alignas(4) __half2 {
    __half x, y;

    __half2() = default;
    constexpr __half2(const __half& x, const __half& y) : x(x), y(y) {}
    __half2(wavecheck::sim::Halves both) : x(both[0]), y(both[1]) {}
    __half2(const __half2_raw& raw) : x(raw.x), y(raw.y) {}
    operator __half2_raw() const { return __builtin_bit_cast(__half2_raw, *this); }
    operator wavecheck::sim::Halves() const { return wavecheck::sim::Halves{x.data, y.data}; }

    WAVECHECK_PAIR_OPERATORS(__half2)
};

using half = __half;
using half2 = __half2;

WAVECHECK_NARROW_CONVERSIONS(__half, __half2, half)

namespace wavecheck::sim {

// `direction` is -1 for down, 1 for up and 0 for towards zero.
inline __half to_half_directed(float x, int direction) {
    const __half nearest(x);
    const bool away = direction == (x < 0 ? -1 : 1);
    const float have = fabsf(nearest), want = fabsf(x);
    return __ushort_as_half(__half_as_ushort(nearest) + (away ? have < want : -(have > want)));
}

}  // namespace wavecheck::sim

inline __half __float2half_rz(float x) { return wavecheck::sim::to_half_directed(x, 0); }
inline __half __float2half_rd(float x) { return wavecheck::sim::to_half_directed(x, -1); }
inline __half __float2half_ru(float x) { return wavecheck::sim::to_half_directed(x, 1); }

// HIP truncates in all of these, whatever rounding the name asks for.
#define WAVECHECK_TRUNCATED(name, To) \
    template <class T = To> T __half2##name(__half x) { return wavecheck::sim::to_integer<T>(float(x)); }
#define WAVECHECK_TO_INTEGERS(rounding) \
    WAVECHECK_TRUNCATED(int##rounding, int) WAVECHECK_TRUNCATED(uint##rounding, unsigned) WAVECHECK_TRUNCATED(short##rounding, short)

WAVECHECK_TO_INTEGERS(_rn) WAVECHECK_TO_INTEGERS(_rz) WAVECHECK_TO_INTEGERS(_rd) WAVECHECK_TO_INTEGERS(_ru)

#undef WAVECHECK_TO_INTEGERS
#undef WAVECHECK_TRUNCATED

inline wavecheck::sim::Halves __builtin_amdgcn_cvt_pkrtz(float x, float y) { return __half2(__float2half_rz(x), __float2half_rz(y)); }
inline float amd_mixed_dot(__half2 a, __half2 b, float sum, bool clamp) { return __builtin_amdgcn_fdot2(a, b, sum, clamp); }
