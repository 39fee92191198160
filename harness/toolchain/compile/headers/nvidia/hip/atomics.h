// The atomics that HIP has and CUDA lacks. Each is a template, so a kernel's own overload wins over it.
#pragma once

#define unsafeAtomicAdd atomicAdd
#define safeAtomicAdd atomicAdd
#define atomicAddNoRet atomicAdd

#define WAVECHECK_ATOMIC_EXTREME(name, type, word, beats)                                       \
    template <class = void> __device__ inline type name(type* address, type value) {           \
        union { type number; word bits; } old{*static_cast<volatile type*>(address)}, mine{value}; \
        while (value beats old.number) {                                                        \
            const word expected = old.bits;                                                     \
            old.bits = atomicCAS(reinterpret_cast<word*>(address), expected, mine.bits);        \
            if (old.bits == expected) break;                                                    \
        }                                                                                       \
        return old.number;                                                                      \
    }

WAVECHECK_ATOMIC_EXTREME(atomicMax, float, unsigned, >)
WAVECHECK_ATOMIC_EXTREME(atomicMin, float, unsigned, <)
WAVECHECK_ATOMIC_EXTREME(atomicMax, double, unsigned long long, >)
WAVECHECK_ATOMIC_EXTREME(atomicMin, double, unsigned long long, <)

#undef WAVECHECK_ATOMIC_EXTREME

// Under nvcc `uint64_t` is `unsigned long`, for which CUDA has no atomics.
#define WAVECHECK_ATOMIC_LONG(name)                                                                          \
    template <class = void> __device__ inline unsigned long name(unsigned long* address, unsigned long value) { \
        return name(reinterpret_cast<unsigned long long*>(address), static_cast<unsigned long long>(value)); \
    }

WAVECHECK_ATOMIC_LONG(atomicAdd)
WAVECHECK_ATOMIC_LONG(atomicExch)
WAVECHECK_ATOMIC_LONG(atomicMax)
WAVECHECK_ATOMIC_LONG(atomicMin)
WAVECHECK_ATOMIC_LONG(atomicAnd)
WAVECHECK_ATOMIC_LONG(atomicOr)
WAVECHECK_ATOMIC_LONG(atomicXor)

#undef WAVECHECK_ATOMIC_LONG

template <class = void> __device__ inline float atomicSub(float* address, float value) { return atomicAdd(address, -value); }
template <class = void> __device__ inline double atomicSub(double* address, double value) { return atomicAdd(address, -value); }
