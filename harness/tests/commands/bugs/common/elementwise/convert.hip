#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

enum class Bug { none, truncates, ties_away, ocp_bias, no_subnormals };

template <Bug bug> __global__ void to_bf16(const __half* x, uint16_t* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const uint32_t bits = __float_as_uint(__half2float(x[i]));
    const uint32_t to_even = 0x7fff + (bits >> 16 & 1);
    y[i] = (bits + (bug == Bug::truncates ? 0 : bug == Bug::ties_away ? 0x8000 : to_even)) >> 16;
}

template <Bug bug> __global__ void from_fp8(const uint8_t* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const int bias = bug == Bug::ocp_bias ? 7 : 8;
    const int exponent = x[i] >> 3 & 15, fraction = x[i] & 7;
    const int subnormal = bug == Bug::no_subnormals ? 0 : 2 * fraction;
    const float size = ldexpf(float(exponent ? 8 + fraction : subnormal), exponent - bias - 3);
    y[i] = x[i] & 0x80 ? -size : size;
}
