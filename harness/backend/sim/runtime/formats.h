// Numbers as registers and memory hold them.
#pragma once

#include <cstring>

#include "interface.h"

namespace wavecheck::sim {

constexpr int bits_of(Format format) {
    switch (format) {
        case Format::F64: case Format::I64: case Format::U64: return 64;
        case Format::F32: case Format::I32: case Format::U32: return 32;
        case Format::F16: case Format::Bf16: case Format::I16: case Format::U16: return 16;
        case Format::I4: case Format::U4: return 4;
        default: return 8;
    }
}

// Of an integer format.
constexpr bool is_signed(Format format) {
    return format == Format::I64 || format == Format::I32 || format == Format::I16 || format == Format::I8 || format == Format::I4;
}

template <class T>
T item(const void* registers, int index) {
    T value;
    memcpy(&value, static_cast<const char*>(registers) + index * sizeof(T), sizeof(T));
    return value;
}

template <class T>
void set_item(void* registers, int index, T value) {
    memcpy(static_cast<char*>(registers) + index * sizeof(T), &value, sizeof(T));
}

inline uint16_t to_bf16(float value) {
    const uint32_t bits = item<uint32_t>(&value, 0);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

}  // namespace wavecheck::sim

// clang calls these for `__bf16`, and libgcc has them only from version 13. The result travels in
// the low half of a floating-point register.
WAVECHECK_HOOK float __truncsfbf2(float value) {
    const uint32_t bits = wavecheck::sim::to_bf16(value);
    return wavecheck::sim::item<float>(&bits, 0);
}

WAVECHECK_HOOK float __truncdfbf2(double value) {
    // Rounding to odd first keeps the second rounding right.
    const float near = value;
    uint32_t bits = wavecheck::sim::item<uint32_t>(&near, 0);
    if (near != value && value == value) bits = (bits - (__builtin_fabs(near) > __builtin_fabs(value))) | 1;
    return __truncsfbf2(wavecheck::sim::item<float>(&bits, 0));
}
