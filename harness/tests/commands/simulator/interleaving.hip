// Each block adds one number to `y`, which starts as zero, in steps that are all atomic. Only the ways from 10 on are right.
#include <hip/hip_runtime.h>

__global__ void kernel(const int* x, int* y, int* running_total, int way) {
    int own = x[blockIdx.x];
    if (way == 0) {
        if (blockIdx.x == 0) atomicExch(y, 0);
        atomicAdd(y, own);
    } else if (way == 1) {
        const int seen = *y;
        atomicCAS(y, seen, seen + own);
    } else if (way == 2) {
        atomicExch(y, atomicExch(y, 0) + own);
    } else if (way == 3) {
        atomicExch(y, atomicAdd(running_total, own) + own);
    } else if (way == 10) {
        for (int seen = *y; atomicCAS(y, seen, seen + own) != seen;) seen = *y;
    } else if (way == 11) {
        while (own) own = atomicExch(y, atomicExch(y, 0) + own);
    }
}
