#include <hip/hip_runtime.h>

enum class Bug { none, filter_flipped, padding_wraps, unsigned_bytes };

// One channel and one 3 x 3 filter, with a thread for each pixel.
template <Bug bug> __global__ void convolve(const int8_t* x, const int8_t* w, int* y, int size) {
    int sum = 0;
    for (int tap = 0; tap < 9; ++tap) {
        const int row = int(threadIdx.y) + tap / 3 - 1, column = int(threadIdx.x) + tap % 3 - 1;
        const int at = row * size + column;
        if (at < 0 || at >= size * size || column < 0 || (column == size && bug != Bug::padding_wraps)) continue;
        const int pixel = bug == Bug::unsigned_bytes ? uint8_t(x[at]) : x[at];
        sum += pixel * w[bug == Bug::filter_flipped ? 8 - tap : tap];
    }
    y[threadIdx.y * size + threadIdx.x] = sum;
}
