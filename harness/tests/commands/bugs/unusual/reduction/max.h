// Maxima of one row, which has at least THREADS elements.
#include "../tree.h"

template <class T, class Above> __device__ void row_max(const T* x, T* y, int n, Above above) {
    const auto larger = [=](T a, T b) { return above(a, b) ? a : b; };
    T best = x[threadIdx.x];
    for (int i = threadIdx.x + THREADS; i < n; i += THREADS) best = larger(best, x[i]);
    best = tree(best, larger);
    if (threadIdx.x == 0) *y = best;
}

__device__ void compares_by_difference(const int32_t* x, int32_t* y, int n, bool bug) {
    row_max(x, y, n, [=](int32_t a, int32_t b) { return bug ? int32_t(uint32_t(a) - uint32_t(b)) > 0 : a > b; });
}

__device__ void compares_in_f32(const double* x, double* y, int n, bool bug) {
    row_max(x, y, n, [=](double a, double b) { return bug ? float(a) > float(b) : a > b; });
}

// Compares in halves of 32 bits. Only the high half has a sign.
__device__ void low_half_signed(const int64_t* x, int64_t* y, int n, bool bug) {
    row_max(x, y, n, [=](int64_t a, int64_t b) {
        if (a >> 32 != b >> 32) return a >> 32 > b >> 32;
        return bug ? int32_t(a) > int32_t(b) : uint32_t(a) > uint32_t(b);
    });
}

__device__ void nan_dropped(const float* x, float* y, int n, bool bug) {
    row_max(x, y, n, [=](float a, float b) { return a > b || (bug ? b != b : a != a); });
}

// The thread whose value beats all others stores it, as in a top-k by rank. Its index must break ties.
__device__ void no_winner(const float* x, float* y, int n, bool bug) {
    __shared__ float of_thread[THREADS];
    const int own = threadIdx.x;
    float best = -INFINITY;
    for (int i = own; i < n; i += THREADS) best = fmaxf(best, x[i]);
    of_thread[own] = best;
    __syncthreads();
    int beaten = 0;
    for (int other = 0; other < THREADS; ++other)
        beaten += best > of_thread[other] || (!bug && best == of_thread[other] && own < other);
    if (beaten == THREADS - 1) *y = best;
}
