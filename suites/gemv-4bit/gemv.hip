// c[m, n] = a[m, k] times the transpose of 4-bit weights w[n, k], for the few rows of `a` that a model has while it
// decodes. Each GROUP of weights along a row has a scale. One wave makes one element of `c`.
#include "reduce.h"

constexpr int ZERO = 8;

// Each lane takes STEP neighbouring weights at a time. STEP must divide both `k` and GROUP.
template <int STEP>
__global__ void gemv(const __half* a, const wavecheck::u4x2* w, const __half* scales, float* c, int n, int k) {
    const int column = (blockIdx.x * blockDim.x + threadIdx.x) / WAVE;
    if (column >= n) return;
    a += size_t(blockIdx.y) * k;
    w += size_t(column) * ((k + 1) / 2);
    scales += size_t(column) * ((k + GROUP - 1) / GROUP);

    float sum = 0;
    for (int first = threadIdx.x % WAVE * STEP; first < k; first += WAVE * STEP) {
        const auto values = load_pack<STEP>(a + first);
        const auto pairs = load_pack<(STEP + 1) / 2>(w + first / 2);
        float part = 0;
#pragma unroll
        for (int i = 0; i < STEP; ++i) part += float(values[i]) * (pairs[i / 2][(STEP == 1 ? first : i) % 2] - ZERO);
        sum += part * float(scales[first / GROUP]);
    }
    sum = wave_reduce<Sum>(sum);
    if (threadIdx.x % WAVE == 0) c[size_t(blockIdx.y) * n + column] = sum;
}
