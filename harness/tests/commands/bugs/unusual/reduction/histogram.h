// A thread for each element. A wave whose lanes all have one bin adds to it once.
__device__ void idle_lanes_counted(const uint8_t* x, int32_t* counts, int n, bool bug) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, lanes = warpSize;
    const int bin = x[min(i, n - 1)];
    const bool alike = __all(bin == __shfl(bin, 0));
    if (i >= n) return;
    if (!alike) atomicAdd(&counts[bin], 1);
    else if (i % lanes == 0) atomicAdd(&counts[bin], bug ? lanes : min(lanes, n - i));
}
