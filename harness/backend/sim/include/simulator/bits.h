// Integer intrinsics, and casts between numbers and their bits.
#pragma once

#include "language.h"

inline unsigned __popc(unsigned x) { return __builtin_popcount(x); }
inline unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}

inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = 0;
    for (int i = 0; i < 4; ++i) result |= ((uint64_t{high} << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned n) { return (uint64_t{high} << 32 | low) << (n < 32 ? n : 32) >> 32; }
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned n) { return (uint64_t{high} << 32 | low) >> (n < 32 ? n : 32); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) { return __funnelshift_lc(low, high, n & 31); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n) { return __funnelshift_rc(low, high, n & 31); }
inline unsigned __bitextract_u32(unsigned x, unsigned offset, unsigned width) { return x >> (offset & 31) & ((1u << (width & 31)) - 1); }

inline int __mul24(int a, int b) { return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8); }
inline int __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return int64_t{a} * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128{a} * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t{a} * b >> 64; }
inline int __hadd(int a, int b) { return (int64_t{a} + b) >> 1; }
inline int __rhadd(int a, int b) { return (int64_t{a} + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (uint64_t{a} + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (uint64_t{a} + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + (a > b ? unsigned(a) - b : unsigned(b) - a); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a > b ? a - b : b - a); }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(uint64_t(high) << 32 | unsigned(low)); }

namespace wavecheck::sim {

// As the hardware converts: NaN gives 0, and the rest saturates.
template <class T>
T to_integer(double x) {
    constexpr bool SIGNED = T(-1) < 0;
    constexpr T HIGHEST = T(~Word{0} >> (64 - 8 * sizeof(T) + SIGNED)), LOWEST = SIGNED ? -HIGHEST - 1 : 0;
    return x != x ? 0 : x >= double(HIGHEST) ? HIGHEST : x <= double(LOWEST) ? LOWEST : T(x);
}

}  // namespace wavecheck::sim

// The four roundings of a conversion to an integer. They are templates only to put off compiling them.
#define WAVECHECK_TO_INTEGER(name, From, To)                                                                            \
    template <class T = To> T name##_rn(From x) { return wavecheck::sim::to_integer<T>(__builtin_rint(double(x))); }    \
    template <class T = To> T name##_rz(From x) { return wavecheck::sim::to_integer<T>(double(x)); }                    \
    template <class T = To> T name##_rd(From x) { return wavecheck::sim::to_integer<T>(__builtin_floor(double(x))); }   \
    template <class T = To> T name##_ru(From x) { return wavecheck::sim::to_integer<T>(__builtin_ceil(double(x))); }

#define WAVECHECK_INTEGER_CONVERSIONS(name, T)                 \
    WAVECHECK_TO_INTEGER(__float2##name, float, T)             \
    WAVECHECK_TO_INTEGER(__double2##name, double, T)           \
    inline float __##name##2float_rn(T x) { return x; }        \
    inline double __##name##2double_rn(T x) { return x; }

WAVECHECK_INTEGER_CONVERSIONS(int, int)
WAVECHECK_INTEGER_CONVERSIONS(uint, unsigned)
WAVECHECK_INTEGER_CONVERSIONS(ll, long long)
WAVECHECK_INTEGER_CONVERSIONS(ull, unsigned long long)

#undef WAVECHECK_INTEGER_CONVERSIONS
#undef WAVECHECK_TO_INTEGER

inline float __double2float_rn(double x) { return x; }
