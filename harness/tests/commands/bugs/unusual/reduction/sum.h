// Sums of one row.

// Threads add their shares atomically. In fixed point the order no longer matters, but the range is small.
__device__ void fixed_point(const float* x, float* y, int n, bool bug) {
    __shared__ float total;
    __shared__ unsigned long long fixed;
    if (threadIdx.x == 0) total = 0, fixed = 0;
    __syncthreads();
    float share = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) share += x[i];
    if (bug) atomicAdd(&fixed, (unsigned long long)llrintf(share * 0x1p32f));
    else atomicAdd(&total, share);
    __syncthreads();
    if (threadIdx.x == 0) *y = bug ? float((long long)fixed) * 0x1p-32f : total;
}

// One thread adds a word's four bytes into four counters of 16 bits, which can take 257 bytes each.
__device__ void flushed_late(const uint8_t* x, uint32_t* y, int n, bool bug) {
    const uint32_t* words = (const uint32_t*)x;
    const int between_flushes = bug ? 512 : 256;
    uint32_t total = 0;
    for (int start = 0; start < n / 4; start += between_flushes) {
        uint32_t even = 0, odd = 0;
        for (int i = start; i < min(n / 4, start + between_flushes); ++i)
            even += words[i] & 0x00ff00ff, odd += words[i] >> 8 & 0x00ff00ff;
        total += (even & 0xffff) + (even >> 16) + (odd & 0xffff) + (odd >> 16);
    }
    *y = total;
}

// Kahan's sum, by one thread.
__device__ void compensation_in_f32(const double* x, double* y, int n, bool bug) {
    double total = 0, lost = 0;
    for (int i = 0; i < n; ++i) {
        const double term = x[i] - lost, next = total + term;
        lost = (next - total) - term;
        if (bug) lost = float(lost);
        total = next;
    }
    *y = total;
}
