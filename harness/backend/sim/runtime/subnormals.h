// The host's switch that makes arithmetic take subnormal numbers as zero.
#pragma once

#include <cstdint>

namespace wavecheck::sim {

// Turns that switch on, if asked, for as long as it lives.
class FloatMode {
#ifdef __x86_64__
    // MXCSR has one bit for inputs and one for results.
    static constexpr uint64_t FLUSH = 0x8040;
    static uint64_t get() { return __builtin_ia32_stmxcsr(); }
    static void set(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#else
    static constexpr uint64_t FLUSH = 1 << 24;
    static uint64_t get() {
        uint64_t mode;
        asm volatile("mrs %0, fpcr" : "=r"(mode));
        return mode;
    }
    static void set(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

    const uint64_t before = get();

public:
    explicit FloatMode(bool flushes) { set(flushes ? before | FLUSH : before); }
    ~FloatMode() { set(before); }
};

}  // namespace wavecheck::sim
