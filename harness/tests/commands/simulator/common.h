// What the self-checking kernels share. Each takes 1024 words that start as zero.
#pragma once

constexpr int THREADS = 100;

__device__ inline int thread() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ inline int block() { return blockIdx.z * gridDim.x + blockIdx.x; }

// The operand of an s_waitcnt that waits for nothing but shared memory, and for all but `count` accesses to that.
constexpr int shared_in_flight(int count) {
#ifdef __GFX11__
    return 0xfc07 | count << 4;
#else
    return 0xc07f | count << 8;
#endif
}

// Gives the harness an output to verify.
__global__ void copy(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }
