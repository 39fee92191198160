#include "arithmetic.h"
#include "convert.h"
#include "move.h"

// A thread for each element: y = f(x).
template <class X, class Y> __device__ void map(Y (*f)(X, bool), const void* x, void* y, int n, bool bug) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) ((Y*)y)[i] = f(((const X*)x)[i], bug);
}

// A thread for each element: y = f(x, y).
template <class T> __device__ void update(T (*f)(T, T, bool), const void* x, void* y, int n, bool bug) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) ((T*)y)[i] = f(((const T*)x)[i], ((T*)y)[i], bug);
}

__global__ void elementwise(const void* x, void* y, int n, int which, bool bug) {
    switch (which) {
    case 0: return marker_is_data((const uint32_t*)x, (uint32_t*)y, n, bug);
    case 1: return tile_of_f16((const wavecheck::bf16*)x, (wavecheck::bf16*)y, n, bug);
    case 2: return low_half_extended((const uint64_t*)x, (uint64_t*)y, bug);
    case 3: return map(adds_a_half, x, y, n, bug);
    case 4: return map(limit_rounds_up, x, y, n, bug);
    case 5: return map(symmetric_clamp, x, y, n, bug);
    case 6: return map(rounds_twice, x, y, n, bug);
    case 7: return map(fnuz_limit, x, y, n, bug);
    case 8: return map(top_exponent, x, y, n, bug);
    case 9: return map(scales_in_f16, x, y, n, bug);
    case 10: return update(multiplies_24_bits, x, y, n, bug);
    case 11: return update(carry_dropped, x, y, n, bug);
    case 12: return map(flushes_subnormals, x, y, n, bug);
    case 13: return map(tanh_overflows, x, y, n, bug);
    }
}
