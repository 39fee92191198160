#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

enum Bug { NONE, SOME_SIZES, THROUGH_HALF, NO_MASKS };

// y = 2x. The bug needs a long row with a certain remainder.
__global__ void twice(const float* x, float* y, int n, int bug) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = bug == SOME_SIZES && n > 40 && n % 8 == 4 && i == n - 1 ? x[i] : 2 * x[i];
}

// y = gain * x. The bug takes x through a type that is too narrow for it.
__global__ void amplify(const float* gain, const float* x, float* y, int n, int bug) {
    const int i = threadIdx.x;
    if (i < n) y[i] = gain[i] * (bug == THROUGH_HALF ? __half2float(__float2half(x[i])) : x[i]);
}

// One thread takes a row. The bug computes -inf - -inf where a row starts with a mask.
__global__ void softmax(const float* x, float* y, int n, int bug) {
    x += threadIdx.x * n, y += threadIdx.x * n;
    float largest = -INFINITY, total = 0;
    for (int i = 0; i < n; ++i) {
        if (bug != NO_MASKS && x[i] == -INFINITY) continue;
        const float next = fmaxf(largest, x[i]);
        total = total * expf(largest - next) + expf(x[i] - next);
        largest = next;
    }
    for (int i = 0; i < n; ++i) y[i] = expf(x[i] - largest) / total;
}
