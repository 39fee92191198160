#include <hip/hip_runtime.h>

// Doubles x, but only while x is small.
__global__ void clamped(const float* x, float* y, int n) {
    if (threadIdx.x < n) y[threadIdx.x] = 2.0f * fminf(x[threadIdx.x], 1000.0f);
}

// Wrong when n is 1, and from then on for as long as its module stays loaded.
__device__ bool spoilt;
__global__ void spoiling(const float* x, float* y, int n) {
    if (n == 1 && threadIdx.x == 0) {
        spoilt = true;
        printf("spoilt at n = %d\n", n);
    }
    __syncthreads();
    if (threadIdx.x < n) y[threadIdx.x] = (spoilt ? 3.0f : 2.0f) * x[threadIdx.x];
}
