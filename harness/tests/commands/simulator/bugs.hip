// One bug in each branch, so that they share a build. The test passes the line of a `CHOSEN` to run that
// branch, and expects the status and words in the comment that follows, and that comment's line.
// Two blocks of 128 threads run it, with 256 floats in each buffer and 512 bytes of dynamic shared memory.
#include <hip/hip_runtime.h>

#include "common.h"

#define CHOSEN (which == __LINE__)

typedef float floats __attribute__((vector_size(32)));
__device__ int counter;

__device__ float wave_sum(float value, int distance) {
    for (; distance > 0; distance /= 2) value += __shfl_down(value, distance);
    return value;
}

__global__ void kernel(const float* x, float* y, int which) {
    __shared__ float tile[128], neighbour[128];
    extern __shared__ float dynamic[];
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    tile[t] = neighbour[t] = x[i];
    __syncthreads();

    if (CHOSEN) {
        tile[t] += 1;
        y[i] = tile[127 - t];  // fail: race on shared memory
    } else if (CHOSEN) {
        for (int turn = 0; turn < 2; ++turn) {
            tile[t] = x[i] + turn;  // fail: from another wave with no __syncthreads()
            __syncthreads();
            y[i] = tile[127 - t];
        }
    } else if (CHOSEN) {
        if (t % 64 == 0) tile[0] = t;  // fail: writes byte 0 of shared variable `tile`
    } else if (CHOSEN) {
        if (t == 0) y[0] = i;  // fail: race on global memory
    } else if (CHOSEN) {
        if (t == 0) ++counter;  // fail: of variable `counter`
    } else if (CHOSEN) {
        if (t == 0) {
            y[blockIdx.x] = x[i];
            if (atomicAdd(&counter, 1) % 2) y[2] = y[0] + y[1];  // fail: a flag after __threadfence()
        }
    } else if (CHOSEN) {
        if (i == 0) y[0] = 0;  // fail: race on global memory
        __syncthreads();
        atomicAdd(y, x[i]);
    } else if (CHOSEN) {
        if (i < 16) y[i] = 0;  // fail: race on global memory
        __threadfence();
        __syncthreads();
        atomicAdd(y + t % 16, x[i]);
    } else if (CHOSEN) {
        if (t == 0) y[blockIdx.x] = 0;  // fail: from another wave with no __syncthreads()
        atomicAdd(y + blockIdx.x, x[i]);
    } else if (CHOSEN) {
        if (t == 0) tile[0] = 0;  // fail: race on shared memory
        atomicAdd(tile, x[i]);
    } else if (CHOSEN) {
        volatile int* total = &counter;
        if (t == 0) *total = *total + 1 + i;  // fail: so that update is lost
    } else if (CHOSEN) {
        if (t == 0 && i + 1 > counter) atomicExch(&counter, i + 1);  // fail: so that update is lost
    } else if (CHOSEN) {
        if (t == 0) atomicExch(&counter, atomicAdd(&counter, 0) + 1 + i);  // fail: so that update is lost
    } else if (CHOSEN) {
        volatile float* total = tile;
        if (t % 64 == 0) *total = *total + 1 + t;  // fail: so that update is lost
    } else if (CHOSEN) {
        tile[t] += 1;
        __builtin_amdgcn_s_barrier();
        y[i] = tile[127 - t];  // fail: missing wait: thread
    } else if (CHOSEN) {
        volatile float* items = tile;
        items[t] = 2;
        __builtin_amdgcn_s_barrier();
        y[i] = items[127 - t];  // fail: missing wait: thread
    } else if (CHOSEN) {
        __threadfence_block();
        tile[t] += 1;
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "global");
        __builtin_amdgcn_s_barrier();
        __threadfence_block();
        y[i] = tile[127 - t];  // fail: missing wait: thread
    } else if (CHOSEN) {
        tile[t] = 2, neighbour[t] = 2;
        __builtin_amdgcn_s_waitcnt(shared_in_flight(1));
        __builtin_amdgcn_s_barrier();
        y[i] = tile[127 - t];
        y[i] = neighbour[127 - t];  // fail: of shared variable `neighbour`, which thread
    } else if (CHOSEN) {
        __shared__ float partial[128];
        if (t < 100) partial[t] = 0;
        __syncthreads();
        y[i] = x[i] + (partial[t] > 5);  // fail: unwritten shared memory
    } else if (CHOSEN) {
        if (blockIdx.x == 0) dynamic[t] = 0;
        y[i] = x[i] + (dynamic[t] > 5);  // fail: of dynamic shared memory, which no thread
    } else if (CHOSEN) {
        __shared__ int bins[4];
        atomicAdd(&bins[t % 4], 1);  // fail: of shared variable `bins`, which no thread
    } else if (CHOSEN) {
        y[i] = x[i + 1];  // fail: thread 127 of block 1 reads element 256 of buffer `x`, which has 256
    } else if (CHOSEN) {
        y[i - 1] = x[i];  // fail: thread 0 of block 0 writes element -1 of buffer `y`
    } else if (CHOSEN) {
        if (i == 3) y[1000000] = 0;  // fail: writes element 1000000 of buffer `y`
    } else if (CHOSEN) {
        if (i == 0) *reinterpret_cast<float4*>(y) = *reinterpret_cast<const float4*>(x + 256);  // fail: element 256 of buffer `x`
    } else if (CHOSEN) {
        if (i == 0) reinterpret_cast<floats*>(y)[32] = floats{};  // fail: writes element 256 of buffer `y`
    } else if (CHOSEN) {
        if (i == 0) memcpy(y + 250, x, 28);  // fail: writes element 256 of buffer `y`
    } else if (CHOSEN) {
        if (i == 0) atomicAdd(y + 256, 1.0f);  // fail: atomic access to element 256 of buffer `y`
    } else if (CHOSEN) {
        y[i] = tile[t + 1];  // fail: reads byte 512 of shared variable `tile`, which has 512
    } else if (CHOSEN) {
        y[i] = neighbour[t - 1];  // fail: reads byte -4 of shared variable `neighbour`
    } else if (CHOSEN) {
        dynamic[t + 1] = 0;  // fail: writes byte 512 of dynamic shared memory
    } else if (CHOSEN) {
        const float* nowhere = which ? nullptr : x;
        y[i] = nowhere[t];  // crash: a null pointer
    } else if (CHOSEN) {
        if (i == 0) y[0] = *reinterpret_cast<const double*>(x + 1);  // fail: misaligned access
    } else if (CHOSEN) {
        if (t < 64) __syncthreads();  // fail: never reaches
        y[i] = x[i];
    } else if (CHOSEN) {
        if (t % 2) __syncthreads();  // fail: divergent barrier
        y[i] = x[i];
    } else if (CHOSEN) {
        if (t < 64) {
            __syncthreads();  // fail: passes over for another
        } else {
            __syncthreads();
        }
    } else if (CHOSEN) {
        for (int stride = 64; stride > 0; stride /= 2) {
            if (t < stride) {
                tile[t] += tile[t + stride];
                __syncthreads();  // fail: divergent barrier
            }
        }
        if (t == 0) y[blockIdx.x] = tile[0];
    } else if (CHOSEN) {
        y[i] = __shfl_xor(x[i], 1, 2 * warpSize);  // fail: hard-coded wave size
    } else if (CHOSEN) {
        y[i] = wave_sum(x[i], warpSize);  // fail: shuffles over a distance of
    } else if (CHOSEN) {
        y[i] = __builtin_amdgcn_readlane(t, warpSize);  // fail: but a wave of this target has
    } else if (CHOSEN) {
        if (t % 32 < 20) y[i] = __shfl_down_sync(~0ull, x[i], 1);  // fail: a mask with lane 20, which does not make that call
#if __AMDGCN_WAVEFRONT_SIZE__ == 32
    } else if (CHOSEN) {
        y[i] = __shfl(x[i], 40);  // gfx1101 fail: shuffles from lane 40
#else
    } else if (CHOSEN) {
        y[i] = __shfl_sync(0xffffffffull, x[i], 0);  // gfx90a fail: missing from the mask
    } else if (CHOSEN) {
        typedef float sums __attribute__((vector_size(16)));
        if (t < 32) y[i] = __builtin_amdgcn_mfma_f32_16x16x4f32(x[i], x[i], sums{}, 0, 0, 0)[0];  // gfx90a fail: with 32 of the wave's 64 lanes
#endif
    } else if (CHOSEN) {
        assert(i != 130);  // crash: thread 2 of block 1 finds `i != 130` false
    } else if (CHOSEN) {
        __shared__ char large[64 << 10];
        large[t] = 0;  // error: bytes of shared memory
    }
}
