// One wave for each 16 x 16 tile of C, with operands straight from global memory.
#pragma once

typedef _Float16 halves __attribute__((vector_size(8)));
typedef float floats __attribute__((vector_size(16)));

__global__ void gemm(const _Float16* a, const _Float16* b, float* c, int m, int n, int k) {
    const int line = threadIdx.x % 16, group = threadIdx.x / 16;
    const int top = 16 * blockIdx.y, left = 16 * blockIdx.x;
    floats sums = {};
    for (int depth = 4 * group; depth < k; depth += 16) {
        halves row, column;
        for (int i = 0; i < 4; ++i) {
            row[i] = a[(top + line) * k + depth + i];
            column[i] = b[(depth + i) * n + left + line];
        }
        sums = __builtin_amdgcn_mfma_f32_16x16x16f16(row, column, sums, 0, 0, 0);
    }
    for (int i = 0; i < 4; ++i) c[(top + 4 * group + i) * n + left + line] = sums[i];
}
