#include <hip/hip_runtime.h>

enum class Bug { none, exclusive, carry_lost };

// One wave walks along the array.
template <Bug bug> __global__ void scan(const float* x, float* y, int n) {
    const int lane = threadIdx.x;
    float carry = 0;
    for (int i = lane; i - lane < n; i += warpSize) {
        const int from = bug == Bug::exclusive ? i - 1 : i;
        float total = from >= 0 && from < n ? x[from] : 0;
        for (int distance = 1; distance < warpSize; distance *= 2) {
            const float below = __shfl_up(total, distance);
            if (lane >= distance) total += below;
        }
        if (i < n) y[i] = carry + total;
        const float of_wave = __shfl(total, warpSize - 1);
        carry = bug == Bug::carry_lost ? of_wave : carry + of_wave;
    }
}
