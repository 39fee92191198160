// Conversions of one value.

__device__ float clamped(float x, float low, float high) { return fminf(fmaxf(x, low), high); }

__device__ int32_t adds_a_half(float x, bool bug) {
    const float whole = bug ? floorf(x + 0.5f) : rintf(x);
    return whole >= 0x1p31f ? INT_MAX : int32_t(fmaxf(whole, -0x1p31f));
}

// As a float, INT_MAX is 2^31.
__device__ int32_t limit_rounds_up(float x, bool bug) {
    const double limit = bug ? double(float(INT_MAX)) : double(INT_MAX);
    return int32_t(int64_t(fmin(fmax(double(rintf(x)), double(INT_MIN)), limit)));
}

__device__ int8_t symmetric_clamp(float x, bool bug) { return int8_t(clamped(rintf(x), bug ? -127 : -128, 127)); }

// The step through f32 is harmless only if it rounds to odd.
__device__ wavecheck::bf16 rounds_twice(double x, bool bug) {
    const float nearest = float(x);
    if (bug || nearest == x) return wavecheck::bf16(nearest);
    const uint32_t truncated = __float_as_uint(nearest) - (fabs(double(nearest)) > fabs(x));
    return wavecheck::bf16(__uint_as_float(truncated | 1));
}

// E4M3 ends at 448 in the OCP encoding, and at 240 in FNUZ.
__device__ wavecheck::f8e4m3 fnuz_limit(float x, bool bug) {
    const float limit = bug ? 240 : 448;
    return wavecheck::f8e4m3(clamped(x, -limit, limit));
}

// Unlike IEEE's formats, E4M3 has numbers at its top exponent.
__device__ float top_exponent(uint8_t bits, bool bug) {
    const int exponent = bits >> 3 & 15, fraction = bits & 7;
    if (exponent == 15 && (bug || fraction == 7)) return NAN;
    const float size = ldexpf(float(exponent ? 8 + fraction : 2 * fraction), exponent - 10);
    return bits & 0x80 ? -size : size;
}

__device__ uint16_t flushes_subnormals(float x, bool bug) {
    const uint32_t bits = __float_as_uint(x);
    if (bug && (bits & 0x7f800000) == 0) return bits >> 16 & 0x8000;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
