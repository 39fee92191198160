#pragma once

constexpr int THREADS = 64;

// Combines a value from each of a block's THREADS threads, and gives every thread the result.
template <class T, class Combine> __device__ T tree(T value, Combine combine) {
    __shared__ T values[THREADS];
    __syncthreads();
    values[threadIdx.x] = value;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) values[threadIdx.x] = combine(values[threadIdx.x], values[threadIdx.x + half]);
        __syncthreads();
    }
    return values[0];
}

__device__ float block_sum(float value) { return tree(value, [](float a, float b) { return a + b; }); }
__device__ float block_max(float value) { return tree(value, [](float a, float b) { return fmaxf(a, b); }); }
