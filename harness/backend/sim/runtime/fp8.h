// The four 8-bit floating-point formats, as the conversion instructions treat them.
#pragma once

#include <cstring>

#include "interface.h"

namespace wavecheck::sim {

struct Fp8 {
    int mantissa_bits, bias;
    // The largest finite magnitude.
    unsigned largest;
    // No negative zero and no infinity: 0x80 is the one NaN.
    bool fnuz;

    explicit constexpr Fp8(Format format)
        : mantissa_bits(format == Format::Fp8 || format == Format::Fp8Fnuz ? 3 : 2),
          bias((mantissa_bits == 3 ? 7 : 15) + (format == Format::Fp8Fnuz || format == Format::Bf8Fnuz)),
          largest(format == Format::Fp8 ? 0x7e : format == Format::Bf8 ? 0x7b : 0x7f),
          fnuz(format == Format::Fp8Fnuz || format == Format::Bf8Fnuz) {}

    float decode(unsigned byte) const {
        const unsigned magnitude = byte & 0x7f, one = 1u << mantissa_bits;
        if (fnuz && byte == 0x80) return __builtin_nanf("");
        float value;
        if (magnitude > largest) {
            value = magnitude == 0x7c ? __builtin_inff() : __builtin_nanf("");
        } else {
            const int exponent = magnitude >> mantissa_bits;
            const unsigned significand = exponent ? one + magnitude % one : magnitude;
            const uint32_t scale_bits = ((exponent ? exponent : 1) - bias - mantissa_bits + 127) << 23;
            memcpy(&value, &scale_bits, sizeof value);
            value *= significand;
        }
        return byte & 0x80 ? -value : value;
    }

    unsigned encode(float value, bool stochastic, uint32_t noise) const {
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        const unsigned sign = bits >> 24 & 0x80;
        if (value != value) return fnuz ? 0x80 : sign | 0x7f;

        const int exponent = int(bits >> 23 & 0xff) - 127 + bias, dropped = 23 - mantissa_bits;
        // With the exponent above the mantissa, a carry out of the rounding lands where it should.
        uint64_t wide = bits & 0x7fffff;
        if (exponent > 0) {
            wide |= uint64_t(exponent) << 23;
        } else {
            const int shift = 1 - exponent < 32 ? 1 - exponent : 32;
            wide |= 1 << 23;
            wide = wide >> shift | (wide % (uint64_t{1} << shift) != 0);
        }
        wide += stochastic ? noise >> (32 - dropped) : (1u << (dropped - 1)) - 1 + (wide >> dropped & 1);
        const uint64_t magnitude = wide >> dropped;
        if (magnitude > largest) return fnuz ? 0x80 : sign | (largest + 1);
        return fnuz && magnitude == 0 ? 0 : sign | magnitude;
    }
};

}  // namespace wavecheck::sim

float wavecheck_from_fp8(unsigned byte, wavecheck::sim::Format format) { return wavecheck::sim::Fp8(format).decode(byte & 0xff); }

unsigned wavecheck_to_fp8(float value, wavecheck::sim::Format format, bool stochastic, unsigned noise) {
    return wavecheck::sim::Fp8(format).encode(value, stochastic, noise);
}
