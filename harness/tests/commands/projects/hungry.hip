// Kernels that want many registers, much shared memory, or large blocks. Each is built for one size of block.
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

#define KERNEL(name, threads, floats, ...)                                                              \
    extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(threads, threads))) void name(     \
        const float* x, float* y) {                                                                     \
        __shared__ float staged[floats];                                                                \
        asm volatile("" ::: __VA_ARGS__);                                                               \
        if (floats > 1) staged[int(x[0])] = x[1], __builtin_amdgcn_s_barrier(), y[0] = staged[int(x[2])]; \
    }

KERNEL(k64_little, 64, 1, "v0")
KERNEL(k64_v41, 64, 1, "v40")
KERNEL(k64_v65, 64, 1, "v64")
KERNEL(k64_v97, 64, 1, "v96")
KERNEL(k256_v100, 256, 1, "v99")
KERNEL(k256_v130, 256, 1, "v129")
KERNEL(k256_v170, 256, 1, "v169")
KERNEL(k256_v250, 256, 1, "v249")
KERNEL(k256_s102, 256, 1, "s101")
KERNEL(k128_little, 128, 512, "v0")
KERNEL(k128_49k, 128, 12544, "v0")
KERNEL(k64_5k, 64, 1280, "v0")
KERNEL(k192_9k, 192, 2304, "v0")
KERNEL(k256_20k, 256, 5120, "v0")
KERNEL(k768_little, 768, 16, "v0")
KERNEL(k1024_33k, 1024, 8448, "v0")
