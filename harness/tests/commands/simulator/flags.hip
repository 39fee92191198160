// Copies 8 floats, and checks that the flags which flags.rs gives have had their effect.
#include <hip/hip_runtime.h>

static_assert(char(-1) > 0 && __FAST_MATH__ && __FINITE_MATH_ONLY__ && __AMDGCN_CUMODE__);

__global__ void kernel(const float* x, float* y) {
    volatile float smallest_normal = 0x1p-126f, half = 0.5f, near_one = 1 + 0x1p-12f, square = 1 + 0x1p-11f;
    assert(__float_as_uint(smallest_normal * half) == 0);
    // A fused multiply-add would keep the last bit of the product.
    assert(near_one * near_one - square == 0);
    y[threadIdx.x] = GAIN * x[threadIdx.x];
}
