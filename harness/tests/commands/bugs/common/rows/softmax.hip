#include <hip/hip_runtime.h>

enum class Bug { none, no_rescale, padding_counted, overflows };

// A thread for each row, which finds the maximum and the total in one pass.
template <Bug bug> __global__ void softmax(const T* x, T* y, int n) {
    x += threadIdx.x * n, y += threadIdx.x * n;
    float largest = bug == Bug::overflows ? 0 : -FLT_MAX, total = 0;
    for (int i = 0; i < (bug == Bug::padding_counted ? n + n % 2 : n); ++i) {
        const float value = i < n ? float(x[i]) : 0, before = largest;
        if (bug != Bug::overflows) largest = fmaxf(largest, value);
        total = total * (bug == Bug::no_rescale ? 1 : __expf(before - largest)) + __expf(value - largest);
    }
    for (int i = 0; i < n; ++i) y[i] = T(__expf(float(x[i]) - largest) / total);
}
