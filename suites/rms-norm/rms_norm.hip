// RMS normalisation of each row of x[rows, n], one block to a row.
#include "row.h"

template <class Row>
__global__ void __launch_bounds__(MAX_THREADS) rms_norm(const T* x, const T* weight, T* y, int n, float eps) {
    const size_t first = size_t(blockIdx.x) * n;
    const Row row(x + first, n);
    const auto squares = row.map([](float value) { return value * value; });
    const float scale = rsqrtf(squares.template reduce<Sum>() / n + eps);
    row.write(y + first, [=](float value, float gain) { return value * scale * gain; }, weight);
}
