// Arithmetic on one element.

// Scales by 1024, as mixed-precision training does to its gradients.
__device__ float scales_in_f16(__half x, bool bug) {
    return bug ? __half2float(__hmul(x, __float2half(1024))) : __half2float(x) * 1024;
}

// 3 x + y. Unsigned arithmetic lets the product wrap where the sum still fits.
__device__ int32_t multiplies_24_bits(int32_t x, int32_t y, bool bug) {
    return (bug ? uint32_t(__mul24(3, x)) : 3 * uint32_t(x)) + uint32_t(y);
}

// Adds in halves of 32 bits.
__device__ uint64_t carry_dropped(uint64_t x, uint64_t y, bool bug) {
    const uint32_t low = uint32_t(x) + uint32_t(y), carry = !bug && low < uint32_t(x);
    return uint64_t(uint32_t(x >> 32) + uint32_t(y >> 32) + carry) << 32 | low;
}

// tanh from one exponential, which cannot overflow if its argument is negative.
__device__ float tanh_overflows(float x, bool bug) {
    const float power = expf(-2 * (bug ? x : fabsf(x)));
    return copysignf((1 - power) / (1 + power), x);
}
