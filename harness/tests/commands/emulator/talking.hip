// One kernel that copies x to y, and does one more thing that `deed` chooses.
#include <hip/hip_runtime.h>

#include <cassert>

__device__ void add_past_the_end(float* y) {
    atomicAdd(y + 128, 1.0f);
}

__global__ void kernel(const float* x, float* y, int deed) {
    int i = threadIdx.x;
    y[i] = x[i];
    if (deed == 0 && i % 64 < 2) printf("thread %d says %.2f, %s\n", i, i + 0.25, "and this is too long to fit in one packet of a hostcall");
    if (deed == 1) assert(i != 70);
    if (deed == 2 && i == 0) add_past_the_end(y);
    if (deed == 3 && i == 0) printf("about to be wrong\n"), y[i] = 7;
    if (deed == 4 && i == 0) {
        // The launch is started again when it turns out to store to an input.
        printf("once\n");
        *const_cast<volatile float*>(x) = x[0];
    }
#ifdef ALLOCATES
    if (i == 0) y[0] = *static_cast<volatile float*>(malloc(4));
#endif
}
