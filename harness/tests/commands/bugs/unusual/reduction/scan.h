// Inclusive sums of one row.
#include "../tree.h"

// Hillis and Steele's scan of a value from each thread. Gives all THREADS sums.
template <class T> __device__ const T* block_scan(T value) {
    __shared__ T sums[THREADS];
    __syncthreads();
    sums[threadIdx.x] = value;
    __syncthreads();
    for (int distance = 1; distance < THREADS; distance *= 2) {
        if (threadIdx.x >= distance) value += sums[threadIdx.x - distance];
        __syncthreads();
        sums[threadIdx.x] = value;
        __syncthreads();
    }
    return sums;
}

// Each tile hands its total on in one word with a status, as in a look-back scan. Two bits of status leave 30 of 32.
__device__ void status_takes_bits(const uint32_t* x, uint32_t* y, int n, bool bug) {
    const uint64_t READY = 1ull << (bug ? 30 : 32), VALUE = READY - 1;
    uint64_t handed_on = READY;
    for (int start = 0; start < n; start += THREADS) {
        const int i = start + threadIdx.x;
        const uint32_t carry = handed_on & VALUE, *sums = block_scan(i < n ? x[i] : 0);
        if (i < n) y[i] = carry + sums[threadIdx.x];
        handed_on = READY | ((carry + sums[THREADS - 1]) & VALUE);
    }
}

// Four elements a thread. Taking a large share back out of a sum does not restore what it rounded away.
__device__ void exclusive_by_difference(const float* x, float* y, int n, bool bug) {
    const int first = 4 * threadIdx.x, end = min(n, first + 4);
    float share = 0;
    for (int i = first; i < end; ++i) share += x[i];
    const float* sums = block_scan(share);
    float total = bug ? sums[threadIdx.x] - share : threadIdx.x ? sums[threadIdx.x - 1] : 0;
    for (int i = first; i < end; ++i) y[i] = total += x[i];
}
