#include <hip/hip_runtime.h>

enum class Bug { none, result_layout, accumulator_reset };

typedef _Float16 Halves __attribute__((vector_size(8)));
typedef float Floats __attribute__((vector_size(16)));

// One wave makes one 16 x 16 tile.
template <Bug bug> __global__ void product(const _Float16* a, const _Float16* b, float* c, int k) {
    const int across = threadIdx.x % 16, group = threadIdx.x / 16;
    Floats sums = {};
    for (int start = 4 * group; start < k; start += 16) {
        Halves left, right;
        for (int i = 0; i < 4; ++i) left[i] = a[across * k + start + i], right[i] = b[(start + i) * 16 + across];
        if (bug == Bug::accumulator_reset) sums = Floats{};
        sums = __builtin_amdgcn_mfma_f32_16x16x16f16(left, right, sums, 0, 0, 0);
    }
    for (int i = 0; i < 4; ++i) {
        const int down = 4 * group + i;
        c[bug == Bug::result_layout ? across * 16 + down : down * 16 + across] = sums[i];
    }
}
