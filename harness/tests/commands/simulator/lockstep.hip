// Right kernels that check themselves, and rely on how a wave's lanes keep in step or on waiting for others.
// Each is launched as 2 x 1 x 2 blocks of 10 x 5 x 2 threads, so the last wave is partial.
#include <hip/hip_runtime.h>

#include "common.h"

using Lanes = unsigned long long;
constexpr Lanes EVEN = 0x5555555555555555;

__device__ Lanes whole_wave() {
    const int lanes = min(warpSize, THREADS - thread() / warpSize * warpSize);
    return ~0ull >> (64 - lanes);
}

__device__ __noinline__ Lanes active() { return __ballot(1); }

__global__ void votes_in_branches(int*) {
    const Lanes all = whole_wave();
    const int lane = __lane_id();
    assert(__ballot(lane % 2 == 0) == (all & EVEN) && __any(lane == 3) && !__all(lane == 3));
    if (lane % 2 == 0) {
        assert(active() == (all & EVEN) && __all(lane % 2 == 0));
    } else {
        assert(active() == (all & ~EVEN) && __builtin_amdgcn_readfirstlane(lane) == 1 && __shfl(7, 0) == 0);
    }
    assert(active() == all);
    if (lane < 2) return;
    assert(active() == (all & ~3ull) && __match_any(lane % 2) == (all & ~3ull & EVEN << lane % 2));
}

__global__ void masks_hold_active_lanes(int*) {
    const int lane = __lane_id();
    const Lanes peers = whole_wave() & EVEN << lane % 2;
    int equal;
    __syncwarp(whole_wave());
    assert(__match_all_sync(peers, lane % 2, &equal) == peers && equal && __all_sync(peers, 1));
    if (lane % 2) assert((__lanemask_lt() | __lanemask_eq() | __lanemask_gt()) == peers);
}

__global__ void votes_in_loops(int*) {
    const Lanes all = whole_wave();
    const int lane = __lane_id();
    for (int turn = 0; turn < 2; ++turn)
        if (lane % 2 == turn) assert(active() == (all & EVEN << turn));

    for (int turn = 0; turn < 3; ++turn) {
        assert(active() == all);
        if (lane % 2) continue;
        assert(active() == (all & EVEN));
    }

    int turn = 0;
    while (turn++ < 3) {
        assert(active() == all);
        if (lane % 2 == 0) continue;
        assert(active() == (all & ~EVEN));
    }

    for (turn = 0;;) {
        assert(active() == all);
        if (++turn == 3) break;
        if (lane % 2) active();
    }

    for (int outer = 0; outer < 2; ++outer)
        for (int inner = 0; inner < lane; ++inner) assert(active() == (all & ~1ull << inner));
    assert(active() == all);
}

template <class Pointer>
__device__ void sum_within_wave(Pointer items, int lane) {
    for (int distance = warpSize / 2; distance > 0; distance /= 2) items[lane] += items[lane + distance];
}

__global__ void wave_synchronous_sums(int* words) {
    __shared__ int marked[THREADS], plain[THREADS];
    const int t = thread();
    marked[t] = plain[t] = t;
    __syncthreads();
    if (t >= warpSize) return;
    sum_within_wave<volatile int*>(marked, t);
    sum_within_wave(plain, t);
    assert(marked[0] == warpSize * (warpSize - 1) / 2 && plain[0] == marked[0]);

    int* own = words + 512 + block() * warpSize;
    own[t] = t;
    own[t] = own[t ^ 1];
    assert(own[t] == (t ^ 1));
}

__global__ void structs_swap_within_a_wave(int*) {
    __shared__ float4 items[THREADS];
    const int t = thread();
    items[t] = make_float4(t, 0, 0, t);
    items[t] = items[t ^ 1];
    assert(items[t].w == (t ^ 1));
}

__global__ void threads_return_before_a_barrier(int*) {
    __shared__ int items[THREADS];
    const int t = thread();
    if (t >= 64 + 3) return;
    items[t] = 1;
    __syncthreads();
    for (int stride = 32; stride > 0; stride /= 2) {
        if (t >= stride) return;
        items[t] += items[t + stride];
        __syncthreads();
    }
    assert(items[0] == 64);
}

__global__ void threads_return_from_the_end_of_a_turn(int*) {
    for (int turn = 0;; ++turn) {
        assert(__syncthreads_count(1) == THREADS - 25 * turn);
        if (thread() % 4 == turn) return;
    }
}

__global__ void waves_meet_at_different_raw_barriers(int*) {
    __shared__ int message;
    if (thread() < warpSize) {
        message = 5;
        __threadfence_block();
        __builtin_amdgcn_s_barrier();
    } else {
        __builtin_amdgcn_s_barrier();
        assert(message == 5);
    }
}

__global__ void waves_take_turns(int*) {
    __shared__ int turn, total;
    __shared__ volatile int done;
    const int wave = thread() / warpSize, waves = (THREADS + warpSize - 1) / warpSize;
    if (thread() == 0) turn = total = done = 0;
    __syncthreads();
    if (__lane_id() == 0) {
        while (atomicAdd(&turn, 0) != wave) {}
        assert(total++ == wave);
        __threadfence_block();
        if (atomicAdd(&turn, 1) == waves - 1) done = 1;
    }
    while (!done) {}
    assert(total == waves);
}

__global__ void blocks_wait_for_each_other(int* words) {
    __shared__ int mine;
    int *arrived = words, *values = words + 1;
    if (thread() == 0) {
        values[block()] = mine = 10 + block();
        __threadfence();
        atomicAdd(arrived, 1);
        while (__hip_atomic_load(arrived, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) < 4) __builtin_amdgcn_s_sleep(1);
    }
    __syncthreads();
    assert(mine == 10 + block() && values[3 - block()] == 13 - block());
}

__global__ void compare_and_swap_loops(int* words) {
    int old = words[8], assumed;
    do {
        assumed = old;
        old = atomicCAS(&words[8], assumed, assumed + 2);
    } while (old != assumed);
    __threadfence();
    if (atomicAdd(&words[9], 1) == 4 * THREADS - 1) assert(words[8] == 8 * THREADS);
}
