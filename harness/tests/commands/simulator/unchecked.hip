// Copies 128 floats rightly, in 2 blocks of 128 threads, beside the harmless bug that `which` picks.
#include <hip/hip_runtime.h>

__global__ void kernel(const float* x, float* y, volatile int* spare, int which) {
    __shared__ int tile[128];
    const int t = threadIdx.x;
    int seen = 0;
    if (which == 0) {
        tile[t] = t;
        __builtin_amdgcn_s_barrier();
        seen = tile[127 - t];
    }
    if (which == 1) seen = x[t + 1] > 0;
    if (which == 2) tile[t % 32] = t, seen = tile[0];
    if (which == 3) const_cast<int*>(spare)[256] = blockIdx.x;
    if (which == 4) seen = tile[t];
    spare[blockIdx.x * 128 + t] = seen;
    if (blockIdx.x == 0) y[t] = x[t];
}
