// float4 and its kin.
#pragma once

#include "language.h"

// A namespace of its own, since a call that takes a vector also searches the namespace of its base.
namespace wavecheck::sim::vectors {

template <class T, unsigned N> struct Members;
template <class T> struct Members<T, 1> { T x; };
template <class T> struct alignas(2 * sizeof(T)) Members<T, 2> { T x, y; };
template <class T> struct Members<T, 3> { T x, y, z; };
template <class T> struct alignas(4 * sizeof(T)) Members<T, 4> { T x, y, z, w; };

}  // namespace wavecheck::sim::vectors

#define WAVECHECK_OPERATOR(op)                                                                            \
    constexpr HIP_vector_type& operator op##=(const HIP_vector_type& other) {                             \
        this->x op##= other.x;                                                                            \
        if constexpr (N > 1) this->y op##= other.y;                                                       \
        if constexpr (N > 2) this->z op##= other.z;                                                       \
        if constexpr (N > 3) this->w op##= other.w;                                                       \
        return *this;                                                                                     \
    }                                                                                                     \
    constexpr HIP_vector_type& operator op##=(T other) { return *this op##= HIP_vector_type(other); }

template <class T, unsigned N>
struct HIP_vector_type : wavecheck::sim::vectors::Members<T, N> {
    using value_type = T;
    using Base = wavecheck::sim::vectors::Members<T, N>;

    HIP_vector_type() = default;
    template <class U, wavecheck::sim::Only<wavecheck::sim::is_number<U>, int> = 0>
    explicit constexpr HIP_vector_type(U all) : Base{} {
        this->x = all;
        if constexpr (N > 1) this->y = all;
        if constexpr (N > 2) this->z = all;
        if constexpr (N > 3) this->w = all;
    }
    template <class... U, wavecheck::sim::Only<(N > 1 && sizeof...(U) == N), int> = 0>
    constexpr HIP_vector_type(U... items) : Base{static_cast<T>(items)...} {}

    T& operator[](size_t index) { return (&this->x)[index]; }
    const T& operator[](size_t index) const { return (&this->x)[index]; }
    constexpr HIP_vector_type operator-() const { return HIP_vector_type(*this) *= T(-1); }
    constexpr HIP_vector_type operator~() const { return HIP_vector_type(*this) ^= T(-1); }

    WAVECHECK_OPERATOR(+) WAVECHECK_OPERATOR(-) WAVECHECK_OPERATOR(*) WAVECHECK_OPERATOR(/) WAVECHECK_OPERATOR(%)
    WAVECHECK_OPERATOR(&) WAVECHECK_OPERATOR(|) WAVECHECK_OPERATOR(^) WAVECHECK_OPERATOR(<<) WAVECHECK_OPERATOR(>>)
};

#undef WAVECHECK_OPERATOR

// Templates, so that a kernel's own operators for these types win.
#define WAVECHECK_OPERATOR(op)                                                                                         \
    template <class T, unsigned N>                                                                                     \
    constexpr auto operator op(HIP_vector_type<T, N> a, const HIP_vector_type<T, N>& b) { return a op##= b; }          \
    template <class T, unsigned N>                                                                                     \
    constexpr auto operator op(HIP_vector_type<T, N> a, wavecheck::sim::Given<T> b) { return a op##= b; }              \
    template <class T, unsigned N>                                                                                     \
    constexpr auto operator op(wavecheck::sim::Given<T> a, const HIP_vector_type<T, N>& b) { return HIP_vector_type<T, N>(a) op##= b; }

WAVECHECK_OPERATOR(+) WAVECHECK_OPERATOR(-) WAVECHECK_OPERATOR(*) WAVECHECK_OPERATOR(/) WAVECHECK_OPERATOR(%)
WAVECHECK_OPERATOR(&) WAVECHECK_OPERATOR(|) WAVECHECK_OPERATOR(^) WAVECHECK_OPERATOR(<<) WAVECHECK_OPERATOR(>>)

#undef WAVECHECK_OPERATOR

template <class T, unsigned N>
bool operator==(const HIP_vector_type<T, N>& a, const HIP_vector_type<T, N>& b) {
    for (unsigned i = 0; i < N; ++i)
        if (a[i] != b[i]) return false;
    return true;
}

template <class T, unsigned N>
bool operator!=(const HIP_vector_type<T, N>& a, const HIP_vector_type<T, N>& b) { return !(a == b); }

// The makers are templates so that only the types in use are instantiated, which saves compile time.
#define WAVECHECK_VECTORS(name, T)                                                                              \
    using name##1 = HIP_vector_type<T, 1>;                                                                      \
    using name##2 = HIP_vector_type<T, 2>;                                                                      \
    using name##3 = HIP_vector_type<T, 3>;                                                                      \
    using name##4 = HIP_vector_type<T, 4>;                                                                      \
    template <class V = name##1> constexpr V make_##name##1(T x) { return V(x); }                               \
    template <class V = name##2> constexpr V make_##name##2(T x, T y) { return {x, y}; }                        \
    template <class V = name##3> constexpr V make_##name##3(T x, T y, T z) { return {x, y, z}; }                \
    template <class V = name##4> constexpr V make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

WAVECHECK_VECTORS(char, char)
WAVECHECK_VECTORS(uchar, unsigned char)
WAVECHECK_VECTORS(short, short)
WAVECHECK_VECTORS(ushort, unsigned short)
WAVECHECK_VECTORS(int, int)
WAVECHECK_VECTORS(uint, unsigned)
WAVECHECK_VECTORS(long, long)
WAVECHECK_VECTORS(ulong, unsigned long)
WAVECHECK_VECTORS(longlong, long long)
WAVECHECK_VECTORS(ulonglong, unsigned long long)
WAVECHECK_VECTORS(float, float)
WAVECHECK_VECTORS(double, double)

#undef WAVECHECK_VECTORS
