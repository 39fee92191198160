// `hip_bfloat16`, the older of HIP's two bfloat16 types.
#pragma once

#include "hip_bf16.h"

struct hip_bfloat16 {
    enum truncate_t { truncate };

    uint16_t data;

    hip_bfloat16() = default;
    explicit hip_bfloat16(float value) : data(__hip_bfloat16(value).data) {}
    hip_bfloat16(float value, truncate_t) : data(__float_as_uint(value) >> 16 | (value != value) << 6) {}
    hip_bfloat16& operator=(float value) { return *this = hip_bfloat16(value); }
    operator float() const { return __uint_as_float(unsigned{data} << 16); }

    static hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }
    static hip_bfloat16 round_to_bfloat16(float value, truncate_t) { return {value, truncate}; }

    WAVECHECK_NARROW_OPERATORS(hip_bfloat16)
};
