// Layer norms, with a block for each row.
#include "../tree.h"

// Two passes by THREADS threads. BERT's epsilon of 1e-12 is zero in f16.
__device__ void eps_in_f16(const __half* x, const __half* gamma, const __half* beta, __half* y, int n, bool bug) {
    x += blockIdx.x * n, y += blockIdx.x * n;
    const float eps = bug ? __half2float(__float2half(1e-12f)) : 1e-12f;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < n; i += THREADS) sum += float(x[i]);
    const float mean = block_sum(sum) / n;
    for (int i = threadIdx.x; i < n; i += THREADS) squares += (float(x[i]) - mean) * (float(x[i]) - mean);
    const float scale = rsqrtf(block_sum(squares) / n + eps);
    for (int i = threadIdx.x; i < n; i += THREADS)
        y[i] = __float2half((float(x[i]) - mean) * scale * float(gamma[i]) + float(beta[i]));
}

// Welford's method, by one thread.
__device__ void eps_outside_root(const float* x, const float* gamma, const float* beta, float* y, int n, bool bug) {
    x += blockIdx.x * n, y += blockIdx.x * n;
    const float eps = 1e-6f;
    float mean = 0, squares = 0;
    for (int i = 0; i < n; ++i) {
        const float step = x[i] - mean;
        mean += step / (i + 1);
        squares += step * (x[i] - mean);
    }
    const float deviation = bug ? sqrtf(squares / n) + eps : sqrtf(squares / n + eps);
    for (int i = 0; i < n; ++i) y[i] = (x[i] - mean) / deviation * gamma[i] + beta[i];
}
