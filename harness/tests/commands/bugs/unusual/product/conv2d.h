// Convolutions with one filter, in one block. x has rows of n pixels, each of k channels.

// Winograd's F(2, 3) for a filter of 1 x 3, doubled to stay in integers. A thread makes two pixels.
__device__ void transform_wraps(const int16_t* x, const int8_t* w, int32_t* y, int n, int k, bool bug) {
    const int row = threadIdx.y, column = 2 * threadIdx.x;
    int32_t sums[4] = {};
    for (int channel = 0; channel < k; ++channel) {
        const int16_t* d = x + (row * n + column) * k + channel;
        const int8_t* g = w + channel;
        const int pixels[4] = {d[0] - d[2 * k], d[k] + d[2 * k], d[2 * k] - d[k], d[k] - d[3 * k]};
        const int taps[4] = {2 * g[0], g[0] + g[k] + g[2 * k], g[0] - g[k] + g[2 * k], 2 * g[2 * k]};
        for (int i = 0; i < 4; ++i) sums[i] += (bug ? int16_t(pixels[i]) : pixels[i]) * taps[i];
    }
    y[row * (n - 2) + column] = (sums[0] + sums[1] + sums[2]) / 2;
    y[row * (n - 2) + column + 1] = (sums[1] - sums[2] - sums[3]) / 2;
}

// A filter of 3 x 3, for sparse activations: zeros are skipped.
__device__ void small_is_zero(const float* x, const float* w, float* y, int n, int k, bool bug) {
    const int row = threadIdx.y, column = threadIdx.x;
    float sum = 0;
    for (int tap = 0; tap < 9; ++tap)
        for (int channel = 0; channel < k; ++channel) {
            const float pixel = x[((row + tap / 3) * n + column + tap % 3) * k + channel];
            if (bug ? fabsf(pixel) < FLT_EPSILON : pixel == 0) continue;
            sum += pixel * w[tap * k + channel];
        }
    y[row * (n - 2) + column] = sum;
}

// A filter of 3 x 3 on a padded square. A load from the padding goes to the nearest pixel, and is then masked.
__device__ void masks_by_product(const float* x, const float* w, float* y, int n, int k, bool bug) {
    float sum = 0;
    for (int tap = 0; tap < 9; ++tap) {
        const int row = int(threadIdx.y) + tap / 3 - 1, column = int(threadIdx.x) + tap % 3 - 1;
        const int nearest = min(max(row, 0), n - 1) * n + min(max(column, 0), n - 1);
        const bool inside = row >= 0 && row < n && column >= 0 && column < n;
        for (int channel = 0; channel < k; ++channel) {
            const float term = x[nearest * k + channel] * w[tap * k + channel];
            sum += bug ? term * float(inside) : inside ? term : 0;
        }
    }
    y[threadIdx.y * n + threadIdx.x] = sum;
}
