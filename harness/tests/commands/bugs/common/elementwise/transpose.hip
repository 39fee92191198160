#include <hip/hip_runtime.h>

enum class Bug { none, only_copies, no_barrier, clears_padding };

// One block, with a thread for each element.
template <Bug bug> __global__ void transpose(const float* x, float* y, int n, int pitch) {
    __shared__ float tile[16][17];
    const int row = threadIdx.y, column = threadIdx.x;
    tile[row][column] = x[row * n + column];
    if (bug != Bug::no_barrier) __syncthreads();
    y[row * pitch + column] = bug == Bug::only_copies ? tile[row][column] : tile[column][row];
    if (bug == Bug::clears_padding && row + 1 < n && n + column < pitch) y[row * pitch + n + column] = 0;
}
