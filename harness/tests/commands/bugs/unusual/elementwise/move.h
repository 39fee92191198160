// Copies and transposes.

// Threads past the end hold a marker in place of a value.
__device__ void marker_is_data(const uint32_t* x, uint32_t* y, int n, bool bug) {
    const uint32_t EMPTY = 0xffffffff;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t value = i < n ? x[i] : EMPTY;
    if (bug ? value != EMPTY : i < n) y[i] = value;
}

// One block turns a square of up to 16 x 16 through shared memory.
__device__ void tile_of_f16(const wavecheck::bf16* x, wavecheck::bf16* y, int n, bool bug) {
    __shared__ float tile[16][17];
    for (int i = threadIdx.x; i < n * n; i += blockDim.x)
        tile[i / n][i % n] = bug ? __half2float(__float2half(float(x[i]))) : float(x[i]);
    __syncthreads();
    for (int i = threadIdx.x; i < n * n; i += blockDim.x) y[i] = wavecheck::bf16(tile[i % n][i / n]);
}

// Each 32 lanes turn a matrix of 4 x 8, and shuffle its values in halves.
__device__ void low_half_extended(const uint64_t* x, uint64_t* y, bool bug) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
    const int from = lane % 4 * 8 + lane / 4;
    const int low = __shfl(int(x[i]), from, 32), high = __shfl(int(x[i] >> 32), from, 32);
    y[i] = uint64_t(high) << 32 | (bug ? uint64_t(low) : uint64_t(uint32_t(low)));
}
