// Each sums 8 rows of 4, a thread to a row, into every other element of `y`.
#include <hip/hip_runtime.h>

__global__ void adds_to_zeros(const float* x, float* y) {
    for (int i = 0; i < 4; ++i) y[2 * threadIdx.x] += x[4 * threadIdx.x + i];
}

__global__ void unset_accumulator(const float* x, float* y) {
    float sum;
    if (threadIdx.x == 0) sum = 0;
    for (int i = 0; i < 4; ++i) sum += x[4 * threadIdx.x + i];
    y[2 * threadIdx.x] = sum;
}

__device__ int next_row;

// Right only the first time that it runs.
__global__ void stale_counter(const float* x, float* y) {
    const int row = atomicAdd(&next_row, 1);
    y[2 * row] = x[4 * row] + x[4 * row + 1] + x[4 * row + 2] + x[4 * row + 3];
}

// Copies a row in each block, between rows that lie `pitch` apart, with the bug that `which` picks.
__global__ void far_rows(const float* x, float* y, int pitch, int which) {
    const int row = blockIdx.x, t = threadIdx.x;
    const long long start = 1ll * row * pitch;
    y[(which == 1 ? row * pitch : start) + t] = x[(which == 2 ? start / 2 : start) + t];
    if (which == 3 && row == 1) y[pitch / 2 + t] = 0;
    if (which == 4 && row == 1) y[start + 8 + t] = 0;
    if (which == 5 && row == 1) y[2ll * pitch + t] = 0;
}
