// Mathematical functions, from the host's C library. The fast intrinsics are as accurate as the rest.
//
// The declarations agree with <math.h>, and the overloads are templates, so a kernel may include <cmath> too.
#pragma once

#include "language.h"

namespace wavecheck::sim {

template <class... T> constexpr bool are_floats = (is_one_of<T, float, _Float16> && ...);
constexpr double PI = 3.14159265358979323846;

// The type of HIP's `min(a, b)`. For numbers of two types that is double, even if both are integers.
template <class A, class B>
constexpr auto extreme_type(A a, B b) {
    if constexpr (is_one_of<A, B>) return a;
    else if constexpr (is_number<A> && is_number<B> && !are_floats<A, B>) return 0.0;
    else return decltype(a + b){};
}

}  // namespace wavecheck::sim

#define WAVECHECK_OVERLOAD(name) \
    template <class... T> wavecheck::sim::Only<wavecheck::sim::are_floats<T...>, float> name(T... x) { return name##f(x...); }
#define WAVECHECK_LIBM_1(name) \
    extern "C" { double name(double) noexcept; float name##f(float) noexcept; } WAVECHECK_OVERLOAD(name)
#define WAVECHECK_LIBM_2(name) \
    extern "C" { double name(double, double) noexcept; float name##f(float, float) noexcept; } WAVECHECK_OVERLOAD(name)
#define WAVECHECK_LIBM_TO(Result, name) extern "C" { Result name(double) noexcept; Result name##f(float) noexcept; }
#define WAVECHECK_LIBM_WITH(name, Second)                                                           \
    extern "C" { double name(double, Second) noexcept; float name##f(float, Second) noexcept; }     \
    template <class T> wavecheck::sim::Only<wavecheck::sim::are_floats<T>, float> name(T x, Second second) { return name##f(x, second); }

#pragma GCC visibility push(default)
WAVECHECK_LIBM_1(acos) WAVECHECK_LIBM_1(acosh) WAVECHECK_LIBM_1(asin) WAVECHECK_LIBM_1(asinh) WAVECHECK_LIBM_1(atan)
WAVECHECK_LIBM_1(atanh) WAVECHECK_LIBM_1(cbrt) WAVECHECK_LIBM_1(ceil) WAVECHECK_LIBM_1(cos) WAVECHECK_LIBM_1(cosh)
WAVECHECK_LIBM_1(erf) WAVECHECK_LIBM_1(erfc) WAVECHECK_LIBM_1(exp) WAVECHECK_LIBM_1(exp10) WAVECHECK_LIBM_1(exp2)
WAVECHECK_LIBM_1(expm1) WAVECHECK_LIBM_1(fabs) WAVECHECK_LIBM_1(floor) WAVECHECK_LIBM_1(j0) WAVECHECK_LIBM_1(j1)
WAVECHECK_LIBM_1(lgamma) WAVECHECK_LIBM_1(log) WAVECHECK_LIBM_1(log10) WAVECHECK_LIBM_1(log1p) WAVECHECK_LIBM_1(log2)
WAVECHECK_LIBM_1(logb) WAVECHECK_LIBM_1(nearbyint) WAVECHECK_LIBM_1(rint) WAVECHECK_LIBM_1(round) WAVECHECK_LIBM_1(sin)
WAVECHECK_LIBM_1(sinh) WAVECHECK_LIBM_1(sqrt) WAVECHECK_LIBM_1(tan) WAVECHECK_LIBM_1(tanh) WAVECHECK_LIBM_1(tgamma)
WAVECHECK_LIBM_1(trunc) WAVECHECK_LIBM_1(y0) WAVECHECK_LIBM_1(y1)
WAVECHECK_LIBM_2(atan2) WAVECHECK_LIBM_2(copysign) WAVECHECK_LIBM_2(fdim) WAVECHECK_LIBM_2(fmax) WAVECHECK_LIBM_2(fmin)
WAVECHECK_LIBM_2(fmod) WAVECHECK_LIBM_2(hypot) WAVECHECK_LIBM_2(nextafter) WAVECHECK_LIBM_2(pow) WAVECHECK_LIBM_2(remainder)
WAVECHECK_LIBM_TO(int, ilogb) WAVECHECK_LIBM_TO(long, lrint) WAVECHECK_LIBM_TO(long, lround)
WAVECHECK_LIBM_TO(long long, llrint) WAVECHECK_LIBM_TO(long long, llround)
WAVECHECK_LIBM_WITH(ldexp, int) WAVECHECK_LIBM_WITH(scalbn, int) WAVECHECK_LIBM_WITH(frexp, int*)

extern "C" {
double fma(double, double, double) noexcept;
float fmaf(float, float, float) noexcept;
double modf(double, double*) noexcept;
float modff(float, float*) noexcept;
double nan(const char*) noexcept;
float nanf(const char*) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}
#pragma GCC visibility pop

WAVECHECK_OVERLOAD(fma)

// What HIP adds to C. Newer C libraries declare some of these, hence the linkage.
#define WAVECHECK_EXTRA(name, formula)                                  \
    extern "C" inline double name(double x) noexcept { return formula; } \
    extern "C" inline float name##f(float x) noexcept { return name(x); } \
    WAVECHECK_OVERLOAD(name)

WAVECHECK_EXTRA(rsqrt, 1 / sqrt(x))
WAVECHECK_EXTRA(rcbrt, 1 / cbrt(x))
WAVECHECK_EXTRA(normcdf, erfc(-x / sqrt(2.0)) / 2)
WAVECHECK_EXTRA(sinpi, sin(wavecheck::sim::PI * (x - rint(x))) * (fmod(rint(x), 2.0) ? -1 : 1))
WAVECHECK_EXTRA(cospi, sinpi(0.5 - fabs(remainder(x, 2.0))))

extern "C" {
inline void sincos(double x, double* sine, double* cosine) noexcept { *sine = sin(x), *cosine = cos(x); }
inline void sincosf(float x, float* sine, float* cosine) noexcept { *sine = sinf(x), *cosine = cosf(x); }
inline void __sincosf(float x, float* sine, float* cosine) noexcept { sincosf(x, sine, cosine); }
inline float __expf(float x) noexcept { return expf(x); }
inline float __exp10f(float x) noexcept { return exp10f(x); }
inline float __logf(float x) noexcept { return logf(x); }
inline float __log2f(float x) noexcept { return log2f(x); }
inline float __log10f(float x) noexcept { return log10f(x); }
inline float __sinf(float x) noexcept { return sinf(x); }
inline float __cosf(float x) noexcept { return cosf(x); }
inline float __tanf(float x) noexcept { return tanf(x); }
inline float __powf(float x, float y) noexcept { return powf(x, y); }
}

inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }
inline float rhypotf(float x, float y) { return 1 / hypot(double(x), double(y)); }
inline float norm3df(float x, float y, float z) { return hypot(hypot(double(x), double(y)), double(z)); }
inline float rnorm3df(float x, float y, float z) { return 1 / norm3df(x, y, z); }
inline float fdividef(float x, float y) { return x / y; }
inline float __fdividef(float x, float y) { return x / y; }
// Unlike CUDA's, it keeps NaN.
inline float __saturatef(float x) { return x < 0 ? 0 : x > 1 ? 1 : x; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

#define WAVECHECK_ROUNDED(prefix, T)                              \
    inline T prefix##add_rn(T x, T y) { return x + y; }           \
    inline T prefix##sub_rn(T x, T y) { return x - y; }           \
    inline T prefix##mul_rn(T x, T y) { return x * y; }           \
    inline T prefix##div_rn(T x, T y) { return x / y; }           \
    inline T prefix##rcp_rn(T x) { return 1 / x; }                \
    inline T prefix##sqrt_rn(T x) { return sqrt(x); }

WAVECHECK_ROUNDED(__f, float)
WAVECHECK_ROUNDED(__d, double)

#define WAVECHECK_CLASS(name) \
    template <class T> wavecheck::sim::Only<wavecheck::sim::is_one_of<T, float, double, _Float16>, bool> name(T x) { return __builtin_##name(double(x)); }

WAVECHECK_CLASS(isnan) WAVECHECK_CLASS(isinf) WAVECHECK_CLASS(isfinite) WAVECHECK_CLASS(signbit)

template <class T>
wavecheck::sim::Only<wavecheck::sim::is_one_of<T, float, double, _Float16, long, long long>, T> abs(T x) { return x > 0 ? x : T(0) - x; }

// With NaN as fmin and fmax treat it. A pack makes these the last resort, after a kernel's own
// `min` and `max` or those of `using namespace std`.
#define WAVECHECK_EXTREME(name, beats)                                                                                  \
    template <class A, class B, class... None,                                                                          \
              wavecheck::sim::Only<!(__is_class(A) && __is_class(B)) && sizeof...(None) == 0, int> = 0>                 \
    constexpr auto name(A a, B b, None...) {                                                                            \
        using T = decltype(wavecheck::sim::extreme_type(a, b));                                                         \
        return T(b) beats T(a) || T(a) != T(a) ? T(b) : T(a);                                                           \
    }

WAVECHECK_EXTREME(min, <)
WAVECHECK_EXTREME(max, >)

// For half types, which HIP's own template compares as they are.
template <class T, class... None, wavecheck::sim::Only<__is_class(T), int> = 0> T min(T a, T b, None...) { return a < b ? a : b; }
template <class T, class... None, wavecheck::sim::Only<__is_class(T), int> = 0> T max(T a, T b, None...) { return a > b ? a : b; }

#undef WAVECHECK_CLASS
#undef WAVECHECK_EXTRA
#undef WAVECHECK_EXTREME
#undef WAVECHECK_LIBM_1
#undef WAVECHECK_LIBM_2
#undef WAVECHECK_LIBM_TO
#undef WAVECHECK_LIBM_WITH
#undef WAVECHECK_OVERLOAD
#undef WAVECHECK_ROUNDED

// As <math.h> spells them, so that it may define them again.
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define HUGE_VALF (__builtin_huge_valf ())
