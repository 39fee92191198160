// HIP's vector types have arithmetic operators, and CUDA's have none.
// These are templates, so that a kernel's own overloads win over them.
#pragma once

namespace wavecheck {
namespace detail {

template <class V> struct Vector {};

#define WAVECHECK_VECTOR(name, count)                     \
    template <> struct Vector<name##count> {              \
        using type = name##count;                         \
        using lane = decltype(type::x);                   \
        static constexpr int lanes = count;               \
    };
#define WAVECHECK_VECTORS(name) WAVECHECK_VECTOR(name, 2) WAVECHECK_VECTOR(name, 3) WAVECHECK_VECTOR(name, 4)

WAVECHECK_VECTORS(char) WAVECHECK_VECTORS(uchar)
WAVECHECK_VECTORS(short) WAVECHECK_VECTORS(ushort)
WAVECHECK_VECTORS(int) WAVECHECK_VECTORS(uint)
WAVECHECK_VECTORS(float) WAVECHECK_VECTOR(double, 2) WAVECHECK_VECTOR(double, 3)

#undef WAVECHECK_VECTORS
#undef WAVECHECK_VECTOR

template <class V, class F> __host__ __device__ inline V by_lane(V a, V b, F combine) {
    a.x = combine(a.x, b.x);
    a.y = combine(a.y, b.y);
    if constexpr (Vector<V>::lanes > 2) a.z = combine(a.z, b.z);
    if constexpr (Vector<V>::lanes > 3) a.w = combine(a.w, b.w);
    return a;
}

template <class V> __host__ __device__ inline V splat(typename Vector<V>::lane value) {
    return by_lane(V{}, V{}, [=](auto, auto) { return value; });
}

}  // namespace detail
}  // namespace wavecheck

#define WAVECHECK_VECTOR_FUNCTION template <class V, class Lane = typename wavecheck::detail::Vector<V>::lane> __host__ __device__ inline
#define WAVECHECK_LANE typename wavecheck::detail::Vector<V>::lane
#define WAVECHECK_OPERATOR(op)                                                                                            \
    WAVECHECK_VECTOR_FUNCTION V operator op(V a, V b) {                                                                   \
        return wavecheck::detail::by_lane(a, b, [](Lane x, Lane y) { return x op y; });                                   \
    }                                                                                                                     \
    WAVECHECK_VECTOR_FUNCTION V operator op(V a, WAVECHECK_LANE b) { return a op wavecheck::detail::splat<V>(b); }        \
    WAVECHECK_VECTOR_FUNCTION V operator op(WAVECHECK_LANE a, V b) { return wavecheck::detail::splat<V>(a) op b; }        \
    WAVECHECK_VECTOR_FUNCTION V& operator op##=(V& a, V b) { return a = a op b; }                                         \
    WAVECHECK_VECTOR_FUNCTION V& operator op##=(V& a, WAVECHECK_LANE b) { return a = a op b; }

WAVECHECK_OPERATOR(+)
WAVECHECK_OPERATOR(-)
WAVECHECK_OPERATOR(*)
WAVECHECK_OPERATOR(/)

WAVECHECK_VECTOR_FUNCTION V operator-(V a) {
    return wavecheck::detail::by_lane(a, a, [](Lane x, Lane) { return -x; });
}

#undef WAVECHECK_OPERATOR
#undef WAVECHECK_LANE
#undef WAVECHECK_VECTOR_FUNCTION
