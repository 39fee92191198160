#include <hip/hip_runtime.h>

enum class Bug { none, wave_of_32, adds_to_output, unwritten_shared, partial_barrier, last_term_dropped };

// One block of 128 threads.
template <Bug bug> __global__ void sum(const float* x, float* y, int n) {
    __shared__ float of_wave[4];
    if (bug == Bug::last_term_dropped) n -= n % 2;
    float total = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) total += x[i];
    for (int distance = (bug == Bug::wave_of_32 ? 32 : warpSize) / 2; distance > 0; distance /= 2)
        total += __shfl_down(total, distance);
    if (threadIdx.x % warpSize == 0) of_wave[threadIdx.x / warpSize] = total;
    if (bug != Bug::partial_barrier || threadIdx.x < 100) __syncthreads();
    if (threadIdx.x > 0) return;
    const int waves = bug == Bug::unwritten_shared ? 4 : blockDim.x / warpSize;
    for (int wave = 1; wave < waves; ++wave) total += of_wave[wave];
    *y = bug == Bug::adds_to_output ? *y + total : total;
}
