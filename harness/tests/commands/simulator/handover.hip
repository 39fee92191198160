// Right kernels that look like the races and missing waits of bugs.hip. They check themselves.
// Each is launched as 2 x 1 x 2 blocks of 10 x 5 x 2 threads, and has words of its own.
#include <hip/hip_runtime.h>

#include "common.h"

constexpr int BLOCKS = 4;

// Whether the caller is the last of `count` to get here. It may then read what the others wrote before.
__device__ bool is_last(int* arrived, int count) {
    __threadfence();
    return atomicAdd(arrived, 1) == count - 1;
}

// Each block publishes its own sum, then adds up those before it until it meets a whole prefix.
__global__ void look_back_scan(int* words) {
    constexpr int OWN = 1 << 16, PREFIX = 2 << 16;
    volatile int* status = words;
    if (thread() != 0) return;
    const int own = 1 << block();
    status[block()] = OWN | own;
    int before = 0;
    for (int other = block() - 1, seen = 0; other >= 0 && !(seen & PREFIX); --other) {
        while (!(seen = status[other])) {}
        before += seen & 0xffff;
    }
    atomicExch(words + block(), PREFIX | (before + own));
    assert(before == own - 1);
}

__global__ void chained_scan(int* words) {
    volatile int *turn = words + 10, *total = words + 11;
    if (thread() != 0) return;
    while (*turn != block()) {}
    assert(*total == (1 << block()) - 1);
    *total = *total + (1 << block());
    __threadfence();
    *turn = *turn + 1;
}

__global__ void check_then_atomic_max(int* words) {
    const int value = (block() * THREADS + thread()) * 7 % (BLOCKS * THREADS);
    if (value > words[20]) atomicMax(words + 20, value);
    if (value > *static_cast<volatile int*>(words + 21)) atomicMax(words + 21, value);
    if (is_last(words + 22, BLOCKS * THREADS)) assert(words[20] == BLOCKS * THREADS - 1 && words[21] == words[20]);
}

__global__ void volatile_compare_and_swap_loop(int* words) {
    volatile int* total = words + 30;
    if (__lane_id() != 0) return;
    for (int seen = *total; atomicCAS(words + 30, seen, seen + 1 + block()) != seen;) seen = *total;
    const int waves = (THREADS + warpSize - 1) / warpSize;
    if (is_last(words + 31, BLOCKS * waves)) assert(*total == 10 * waves);
}

__global__ void last_block_adds_up(int* words) {
    __shared__ bool last;
    volatile int* sums = words + 41;
    if (thread() == 0) sums[block()] = 1 + block(), last = is_last(words + 40, BLOCKS);
    __syncthreads();
    if (!last || thread() != 0) return;
    for (int other = 1; other < BLOCKS; ++other) sums[0] = sums[0] + sums[other];
    assert(sums[0] == 10);
    words[40] = 0;
}

__global__ void spin_locks(int* words) {
    volatile int *lock = words + 50, *total = words + 51;
    if (__lane_id() != 0) return;
    while (*lock || atomicExch(words + 50, 1)) {}
    *total = *total + 1 + block();
    __threadfence();
    *lock = 0;

    while (atomicCAS(words + 52, 0, 1)) {}
    words[53] += 1 + block();
    __threadfence();
    atomicExch(words + 52, 0);
    const int waves = (THREADS + warpSize - 1) / warpSize;
    if (is_last(words + 54, BLOCKS * waves)) assert(*total == 10 * waves && words[53] == *total);
}

__global__ void everyone_raises_one_flag(int* words) {
    volatile int* found = words + 60;
    if (!*found) *found = 1;
    assert(*found == 1);
}

__global__ void one_block_sets_up_and_the_others_wait(int* words) {
    if (thread() == 0 && block() == 0) {
        words[70] = 1000;
        __threadfence();
        atomicExch(words + 71, 1);
    }
    if (thread() == 0)
        while (!atomicAdd(words + 71, 0)) {}
    __syncthreads();
    atomicAdd(words + 70, 1);
    if (is_last(words + 72, BLOCKS * THREADS)) assert(words[70] == 1000 + BLOCKS * THREADS);
}

__global__ void each_block_sets_up_its_own(int* words) {
    __shared__ int near;
    int* far = words + 80 + block();
    for (int turn = 1; turn < 3; ++turn) {
        if (thread() == 0) *far = near = turn;
        __syncthreads();
        atomicAdd(far, 1), atomicAdd(&near, 1);
        __syncthreads();
        assert(*far == turn + THREADS && near == *far);
        __syncthreads();
    }
}

__global__ void raw_barriers_after_a_fence_or_a_wait(int*) {
    __shared__ int items[5][THREADS];
    const int t = thread(), other = THREADS - 1 - t;
    items[0][t] = t;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
    __builtin_amdgcn_s_barrier();
    assert(items[0][other] == other);

    items[1][t] = t;
    __builtin_amdgcn_s_waitcnt(shared_in_flight(0));
    __builtin_amdgcn_s_barrier();
    assert(items[1][other] == other);

    // The later store may stay in flight, since only its own wave reads it.
    items[2][t] = t, items[3][t] = t;
    __builtin_amdgcn_s_waitcnt(shared_in_flight(1));
    __builtin_amdgcn_s_barrier();
    assert(items[2][other] == other && items[3][t ^ 1] == (t ^ 1));

    items[4][t] = t;
    __syncthreads();
    __builtin_amdgcn_s_barrier();
    assert(items[4][other] == other && items[3][other] == other);
}
