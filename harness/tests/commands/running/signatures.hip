// Kernels with the signatures and the inputs that libraries have.
#include <hip/hip_runtime.h>

namespace demo {
struct Block {
    short scale;
    signed char values[4];
};
}  // namespace demo

__global__ void copy(const float* x, float* y, int n) {
    int i = blockIdx.x * 64 + threadIdx.x;
    if (i < n) y[i] = x[i];
}

// It writes its first element before it looks at `n`.
__global__ void eager(const float* x, float* y, int n) {
    if (threadIdx.x == 0 || threadIdx.x < n) y[threadIdx.x] = threadIdx.x < n ? x[threadIdx.x] : 0;
}

__global__ void gather(const demo::Block* blocks, const int* rows, const int* bias, int* y) {
    const demo::Block& block = blocks[rows[blockIdx.x]];
    y[blockIdx.x * 4 + threadIdx.x] = block.scale * block.values[threadIdx.x] + (bias ? bias[threadIdx.x] : 0);
}

// A cache's unused slots get the weight 0, which is not enough if they hold NaN.
template <bool CAREFUL> __global__ void mix(const float* w, const float* cache, float* o, int len, int slots) {
    float sum = 0;
    for (int t = 0; t < slots; t++) {
        float value = cache[t * blockDim.x + threadIdx.x];
        sum += (t < len ? w[t] : 0.f) * (CAREFUL && t >= len ? 0.f : value);
    }
    o[threadIdx.x] = sum;
}

__global__ void count_up(const long long* x, long long* y, float* total) {
    y[threadIdx.x] = x[threadIdx.x] + 1;
    total[threadIdx.x] += 1;
}
