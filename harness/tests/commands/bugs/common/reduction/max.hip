#include <hip/hip_runtime.h>

enum class Bug { none, starts_from_zero, last_skipped };

// A thread for each row.
template <Bug bug> __global__ void row_max(const float* x, float* y, int n) {
    float largest = bug == Bug::starts_from_zero ? 0 : -INFINITY;
    for (int i = 0; i < n - (bug == Bug::last_skipped); ++i) largest = fmaxf(largest, x[threadIdx.x * n + i]);
    y[threadIdx.x] = largest;
}
