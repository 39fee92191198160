// Two bugs of kinds that have shipped in ROCm's libraries and in Triton.
typedef _Float16 Halves __attribute__((ext_vector_type(4)));
typedef float Floats __attribute__((ext_vector_type(4)));

// The compiler cannot see into assembly, so it does not pad an MFMA there.
template <bool PADDED> __global__ void product(const _Float16* a, const _Float16* b, float* c, int k) {
    int across = threadIdx.x % 16, first = threadIdx.x / 16 * 4;
    Floats sum = 0;
    for (int step = first; step < k; step += 16) {
        Halves row, column;
        for (int i = 0; i < 4; ++i) {
            row[i] = a[across * k + step + i];
            column[i] = b[(step + i) * 16 + across];
        }
        Floats part;
        if (PADDED)
            asm volatile("s_nop 1\n v_mfma_f32_16x16x16f16 %0, %1, %2, 0\n s_nop 10" : "=&v"(part) : "v"(row), "v"(column));
        else
            asm volatile("v_mfma_f32_16x16x16f16 %0, %1, %2, 0" : "=&v"(part) : "v"(row), "v"(column));
        sum += part;
    }
    for (int i = 0; i < 4; ++i) c[(first + i) * 16 + across] = sum[i];
}

// A bare barrier does not wait for the writes to shared memory before it.
template <bool FENCED> __global__ void transpose(const float* x, float* y) {
    __shared__ float tile[16][17];
    tile[threadIdx.y][threadIdx.x] = x[threadIdx.y * 16 + threadIdx.x];
    if (FENCED) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    if (FENCED) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    y[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
