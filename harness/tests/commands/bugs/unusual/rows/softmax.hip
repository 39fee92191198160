// Softmax, with a block for each row.
#include "../tree.h"

constexpr float LOG2_E = 1.44269504f;

// A thread for each element, and the row is padded to the block.
__device__ void finite_padding(const float* x, float* y, int n, bool bug) {
    const float value = threadIdx.x < n ? x[threadIdx.x] : bug ? -1e4f : -INFINITY;
    const float weight = __expf(value - block_max(value)), total = block_sum(weight);
    if (threadIdx.x < n) y[threadIdx.x] = weight / total;
}

// One thread divides by subtracting a logarithm. Added to a large maximum, the logarithm loses its digits.
__device__ void one_log_sum(const float* x, float* y, int n, bool bug) {
    float largest = -INFINITY, total = 0;
    for (int i = 0; i < n; ++i) largest = fmaxf(largest, x[i]);
    for (int i = 0; i < n; ++i) total += expf(x[i] - largest);
    const float logarithm = logf(total);
    for (int i = 0; i < n; ++i) y[i] = expf(bug ? x[i] - (largest + logarithm) : (x[i] - largest) - logarithm);
}

// One thread finds the maximum and the total in one pass, with one exponential for each element.
__device__ void ties_skipped(const float* x, float* y, int n, bool bug) {
    float largest = x[0], total = 1;
    for (int i = 1; i < n; ++i) {
        if (x[i] == -INFINITY) continue;
        if (x[i] > largest) total = total * __expf(largest - x[i]) + 1, largest = x[i];
        else if (!bug || x[i] < largest) total += __expf(x[i] - largest);
    }
    for (int i = 0; i < n; ++i) y[i] = __expf(x[i] - largest) / total;
}

// Three passes by THREADS threads, with the given power of two.
template <class Power> __device__ void three_passes(const float* x, float* y, int n, Power power) {
    float largest = -INFINITY, total = 0;
    for (int i = threadIdx.x; i < n; i += THREADS) largest = fmaxf(largest, x[i]);
    largest = block_max(largest);
    for (int i = threadIdx.x; i < n; i += THREADS) total += power((x[i] - largest) * LOG2_E);
    const float inverse = 1 / block_sum(total);
    for (int i = threadIdx.x; i < n; i += THREADS) y[i] = power((x[i] - largest) * LOG2_E) * inverse;
}

// Writes a whole power into a float's exponent. -127 gives zero.
__device__ float two_to_the(float whole) { return __uint_as_float(uint32_t(int(whole) + 127) << 23); }

__device__ void exponent_wraps(const float* x, float* y, int n, bool bug) {
    three_passes(x, y, n, [=](float power) {
        if (!bug) power = fmaxf(power, -127);
        return two_to_the(floorf(power)) * exp2f(power - floorf(power));
    });
}

// The fraction of an infinite power is NaN, so the clamp must come before the split.
__device__ void clamps_after_split(const float* x, float* y, int n, bool bug) {
    three_passes(x, y, n, [=](float power) {
        if (!bug) power = fmaxf(power, -127);
        return two_to_the(fmaxf(floorf(power), -127)) * exp2f(power - floorf(power));
    });
}

__global__ void softmax(const float* x, float* y, int n, int which, bool bug) {
    x += blockIdx.x * n, y += blockIdx.x * n;
    switch (which) {
    case 0: return finite_padding(x, y, n, bug);
    case 1: return one_log_sum(x, y, n, bug);
    case 2: return ties_skipped(x, y, n, bug);
    case 3: return exponent_wraps(x, y, n, bug);
    case 4: return clamps_after_split(x, y, n, bug);
    }
}
