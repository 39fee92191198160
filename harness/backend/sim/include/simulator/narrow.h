// The intrinsics that HIP's two 16-bit floating-point types share. Each computes in float, which is
// wide enough that rounding twice changes no sum, product, quotient or root.
#pragma once

#include "atomics.h"
#include "bits.h"
#include "math.h"
#include "vectors.h"

namespace wavecheck::sim {

// The header of each type sets these.
template <class T> constexpr bool is_narrow = false;
template <class T> constexpr bool is_narrow_pair = false;

template <class T, class Result = T> using Narrow = Only<is_narrow<T>, Result>;
template <class T, class Result = T> using NarrowPair = Only<is_narrow_pair<T>, Result>;

// Rounds to odd, so that rounding the result to 16 bits is the same as rounding `x` once.
inline float narrowed(double x) {
    const float near = x;
    if (near == x || x != x) return near;
    return cast<float>((cast<unsigned>(near) - (fabs(double(near)) > fabs(x))) | 1);
}

}  // namespace wavecheck::sim

#define WAVECHECK_NARROW template <class T> wavecheck::sim::Narrow<T>
#define WAVECHECK_PAIR template <class T> wavecheck::sim::NarrowPair<T>
#define WAVECHECK_SAME wavecheck::sim::Given<T>

#define WAVECHECK_UNARY(name, pair_name, formula)                           \
    WAVECHECK_NARROW name(T a) { const float x = a; return T(formula); }    \
    WAVECHECK_PAIR pair_name(T a) { return {name(a.x), name(a.y)}; }
#define WAVECHECK_BINARY(name, pair_name, formula)                                              \
    WAVECHECK_NARROW name(T a, WAVECHECK_SAME b) { const float x = a, y = b; return T(formula); } \
    WAVECHECK_PAIR pair_name(T a, WAVECHECK_SAME b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define WAVECHECK_TERNARY(name, pair_name, formula)                                             \
    WAVECHECK_NARROW name(T a, WAVECHECK_SAME b, WAVECHECK_SAME c) {                            \
        const float x = wavecheck::sim::narrowed(double(float(a)) * float(b) + float(c));       \
        return T(formula);                                                                      \
    }                                                                                           \
    WAVECHECK_PAIR pair_name(T a, WAVECHECK_SAME b, WAVECHECK_SAME c) { return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)}; }
#define WAVECHECK_FUNCTION(name) WAVECHECK_UNARY(h##name, h2##name, name##f(x))
#define WAVECHECK_TEST(name, formula)                                                                                    \
    template <class T> wavecheck::sim::Narrow<T, bool> __h##name(T a, WAVECHECK_SAME b) { const float x = a, y = b; return formula; } \
    WAVECHECK_PAIR __h##name##2(T a, T b) { return {decltype(a.x)(__h##name(a.x, b.x)), decltype(a.x)(__h##name(a.y, b.y))}; } \
    template <class T> wavecheck::sim::NarrowPair<T, bool> __hb##name##2(T a, T b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }

WAVECHECK_UNARY(__hneg, __hneg2, -x)
WAVECHECK_UNARY(__habs, __habs2, fabsf(x))
WAVECHECK_UNARY(hrcp, h2rcp, 1 / x)
WAVECHECK_FUNCTION(ceil) WAVECHECK_FUNCTION(floor) WAVECHECK_FUNCTION(rint) WAVECHECK_FUNCTION(trunc)
WAVECHECK_FUNCTION(sin) WAVECHECK_FUNCTION(cos) WAVECHECK_FUNCTION(sqrt) WAVECHECK_FUNCTION(rsqrt)
WAVECHECK_FUNCTION(exp) WAVECHECK_FUNCTION(exp2) WAVECHECK_FUNCTION(exp10)
WAVECHECK_FUNCTION(log) WAVECHECK_FUNCTION(log2) WAVECHECK_FUNCTION(log10)
WAVECHECK_BINARY(__hadd, __hadd2, x + y)
WAVECHECK_BINARY(__hsub, __hsub2, x - y)
WAVECHECK_BINARY(__hmul, __hmul2, x * y)
WAVECHECK_BINARY(__hdiv, __h2div, x / y)
WAVECHECK_BINARY(__hadd_rn, __hadd2_rn, x + y)
WAVECHECK_BINARY(__hsub_rn, __hsub2_rn, x - y)
WAVECHECK_BINARY(__hmul_rn, __hmul2_rn, x * y)
WAVECHECK_BINARY(__hadd_sat, __hadd2_sat, __saturatef(x + y))
WAVECHECK_BINARY(__hsub_sat, __hsub2_sat, __saturatef(x - y))
WAVECHECK_BINARY(__hmul_sat, __hmul2_sat, __saturatef(x * y))
WAVECHECK_BINARY(__hmin, __hmin2, fminf(x, y))
WAVECHECK_BINARY(__hmax, __hmax2, fmaxf(x, y))
WAVECHECK_BINARY(__hmin_nan, __hmin2_nan, x != x || x < y ? x : y)
WAVECHECK_BINARY(__hmax_nan, __hmax2_nan, x != x || x > y ? x : y)
WAVECHECK_TERNARY(__hfma, __hfma2, x)
WAVECHECK_TERNARY(__hfma_sat, __hfma2_sat, __saturatef(x))
WAVECHECK_TEST(eq, x == y) WAVECHECK_TEST(equ, !(x < y || x > y))
WAVECHECK_TEST(ne, x != y) WAVECHECK_TEST(neu, x != y)
WAVECHECK_TEST(lt, x < y) WAVECHECK_TEST(ltu, !(x >= y))
WAVECHECK_TEST(le, x <= y) WAVECHECK_TEST(leu, !(x > y))
WAVECHECK_TEST(gt, x > y) WAVECHECK_TEST(gtu, !(x <= y))
WAVECHECK_TEST(ge, x >= y) WAVECHECK_TEST(geu, !(x < y))

template <class T> wavecheck::sim::Narrow<T, bool> __hisnan(T a) { return isnan(float(a)); }
template <class T> wavecheck::sim::Narrow<T, bool> __hisinf(T a) { return isinf(float(a)); }
template <class T> wavecheck::sim::NarrowPair<T, float> __low2float(T a) { return a.x; }
template <class T> wavecheck::sim::NarrowPair<T, float> __high2float(T a) { return a.y; }
WAVECHECK_PAIR __lowhigh2highlow(T a) { return {a.y, a.x}; }

#define WAVECHECK_ATOMIC_ADD(name)                                                                                  \
    template <class T>                                                                                              \
    wavecheck::sim::Only<wavecheck::sim::is_narrow<T> || wavecheck::sim::is_narrow_pair<T>, T> name(T* address, WAVECHECK_SAME value) { \
        return wavecheck::sim::add_by_exchange(address, value);                                                     \
    }

WAVECHECK_ATOMIC_ADD(atomicAdd)
WAVECHECK_ATOMIC_ADD(unsafeAtomicAdd)

#undef WAVECHECK_ATOMIC_ADD
#undef WAVECHECK_BINARY
#undef WAVECHECK_FUNCTION
#undef WAVECHECK_NARROW
#undef WAVECHECK_PAIR
#undef WAVECHECK_SAME
#undef WAVECHECK_TERNARY
#undef WAVECHECK_TEST
#undef WAVECHECK_UNARY

// The operators of a 16-bit type `T`, or of a pair, for use inside its class.
#define WAVECHECK_ARITHMETIC(T, op, formula)                           \
    friend T operator op(const T& a, const T& b) { return formula; }   \
    T& operator op##=(const T& b) { return *this = *this op b; }
#define WAVECHECK_COMPARISON(T, op) friend bool operator op(const T& a, const T& b) { return float(a) op float(b); }

#define WAVECHECK_NARROW_OPERATORS(T)                                                                            \
    WAVECHECK_ARITHMETIC(T, +, T(float(a) + float(b))) WAVECHECK_ARITHMETIC(T, -, T(float(a) - float(b)))        \
    WAVECHECK_ARITHMETIC(T, *, T(float(a) * float(b))) WAVECHECK_ARITHMETIC(T, /, T(float(a) / float(b)))        \
    WAVECHECK_COMPARISON(T, ==) WAVECHECK_COMPARISON(T, !=) WAVECHECK_COMPARISON(T, <)                           \
    WAVECHECK_COMPARISON(T, <=) WAVECHECK_COMPARISON(T, >) WAVECHECK_COMPARISON(T, >=)                           \
    T operator+() const { return *this; }                                                                        \
    T operator-() const { return T(-float(*this)); }                                                             \
    T& operator++() { return *this += T(1.0f); }                                                                 \
    T& operator--() { return *this -= T(1.0f); }                                                                 \
    T operator++(int) { const T old = *this; return ++*this, old; }                                              \
    T operator--(int) { const T old = *this; return --*this, old; }

#define WAVECHECK_PAIR_OPERATORS(T)                                                                              \
    WAVECHECK_ARITHMETIC(T, +, T(a.x + b.x, a.y + b.y)) WAVECHECK_ARITHMETIC(T, -, T(a.x - b.x, a.y - b.y))      \
    WAVECHECK_ARITHMETIC(T, *, T(a.x * b.x, a.y * b.y)) WAVECHECK_ARITHMETIC(T, /, T(a.x / b.x, a.y / b.y))      \
    friend bool operator==(const T& a, const T& b) { return a.x == b.x && a.y == b.y; }                          \
    friend bool operator!=(const T& a, const T& b) { return !(a == b); }                                         \
    T operator-() const { return T(-x, -y); }

// The conversions whose names differ only in what they call the type.
#define WAVECHECK_NARROW_CONVERSIONS(T, Pair, name)                                                              \
    template <> constexpr bool wavecheck::sim::is_narrow<T> = true;                                              \
    template <> constexpr bool wavecheck::sim::is_narrow_pair<Pair> = true;                                      \
    inline T __float2##name(float x) { return T(x); }                                                            \
    inline T __float2##name##_rn(float x) { return T(x); }                                                       \
    inline T __double2##name(double x) { return T(x); }                                                          \
    inline T __int2##name##_rn(int x) { return T(x); }                                                           \
    inline T __uint2##name##_rn(unsigned x) { return T(x); }                                                     \
    inline T __short2##name##_rn(short x) { return T(x); }                                                       \
    inline T __ushort2##name##_rn(unsigned short x) { return T(x); }                                             \
    inline float __##name##2float(T x) { return x; }                                                             \
    inline short __##name##_as_short(T x) { return __builtin_bit_cast(short, x); }                               \
    inline unsigned short __##name##_as_ushort(T x) { return __builtin_bit_cast(unsigned short, x); }            \
    inline T __short_as_##name(short x) { return __builtin_bit_cast(T, x); }                                     \
    inline T __ushort_as_##name(unsigned short x) { return __builtin_bit_cast(T, x); }                           \
    inline Pair make_##name##2(T x, T y) { return {x, y}; }                                                      \
    inline Pair __halves2##name##2(T x, T y) { return {x, y}; }                                                  \
    inline Pair __##name##2##name##2(T x) { return {x, x}; }                                                     \
    inline Pair __float2##name##2_rn(float x) { return {T(x), T(x)}; }                                           \
    inline Pair __floats2##name##2_rn(float x, float y) { return {T(x), T(y)}; }                                 \
    template <class V = float2> Pair __float22##name##2_rn(wavecheck::sim::Given<V> v) { return {T(v.x), T(v.y)}; } \
    template <class V = float2> V __##name##22float2(Pair p) { return {float(p.x), float(p.y)}; }                \
    inline T __low2##name(Pair p) { return p.x; }                                                                \
    inline T __high2##name(Pair p) { return p.y; }                                                               \
    inline Pair __low2##name##2(Pair p) { return {p.x, p.x}; }                                                   \
    inline Pair __high2##name##2(Pair p) { return {p.y, p.y}; }                                                  \
    inline Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }                                          \
    inline Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }
