#include "factor.h"
#ifdef NEVER
#include "unused.h"
#endif

__global__ void twice(const float* x, float* y) {
    __shared__ float staged[128];
    staged[threadIdx.x] = x[127 - threadIdx.x];
    __syncthreads();
    y[threadIdx.x] = factor() * staged[127 - threadIdx.x];
}

__global__ void neighbour(float* y) { y[0] = 1; }
