// Barriers, votes and shuffles.
#pragma once

#include "language.h"

inline void __syncthreads() { wavecheck_barrier(false, false); }
inline int __syncthreads_count(int vote) { return wavecheck_barrier(vote, false).yes; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __syncwarp() { wavecheck_wave_barrier(); }

inline void __threadfence_block() { wavecheck_fence(false, true); }
inline void __threadfence() { wavecheck_fence(true, true); }
inline void __threadfence_system() { wavecheck_fence(true, true); }

inline unsigned __lane_id() { return wavecheck_lane; }
inline uint64_t __lanemask_eq() { return uint64_t{1} << wavecheck_lane; }
// Unlike CUDA's, these hold only active lanes.
inline uint64_t __lanemask_lt() { return (__lanemask_eq() - 1) & wavecheck_ballot(true); }
inline uint64_t __lanemask_gt() { return ~uint64_t{1} << wavecheck_lane & wavecheck_ballot(true); }

inline unsigned long long __ballot(int vote) { return wavecheck_ballot(vote); }
inline unsigned long long __ballot64(int vote) { return wavecheck_ballot(vote); }
inline unsigned long long __activemask() { return wavecheck_ballot(true); }
inline int __any(int vote) { return wavecheck_ballot(vote) != 0; }
inline int __all(int vote) { return wavecheck_ballot(!vote) == 0; }

namespace wavecheck::sim {

// Integers are promoted, as HIP's overloads make them.
template <class T>
auto shuffle(T value, Shuffle kind, int operand, int width) {
    if constexpr (is_integer<T>) return from_word<decltype(+value)>(wavecheck_shuffle(to_word(+value), kind, operand, width));
    else return from_word<T>(wavecheck_shuffle(to_word(value), kind, operand, width));
}

// HIP drops the bits beyond the wave, and asserts that the rest are the lanes that make the call.
template <class Mask>
Word checked_mask(Mask mask) {
    static_assert(is_integer<Mask> && sizeof(Mask) == 8, "HIP's _sync functions take a 64-bit mask");
    if (!(mask >> wavecheck_lane & 1))
        wavecheck_fail("bad mask", "is missing from the mask that it gives a _sync function; is the wave size hard-coded?");
    const Word lanes = mask & ~Word{0} >> (64 - warpSize);
#ifndef NDEBUG
    wavecheck_check_mask(lanes);
#endif
    return lanes;
}

}  // namespace wavecheck::sim

#define WAVECHECK_SHUFFLE(name, kind)                                                                                  \
    template <class T>                                                                                                 \
    auto name(T value, int operand, int width = warpSize) {                                                            \
        return wavecheck::sim::shuffle(value, wavecheck::sim::Shuffle::kind, operand, width);                          \
    }                                                                                                                  \
    template <class Mask, class T>                                                                                     \
    T name##_sync(Mask mask, T value, int operand, int width = warpSize) {                                             \
        return wavecheck::sim::checked_mask(mask), name(value, operand, width);                                        \
    }

WAVECHECK_SHUFFLE(__shfl, Index)
WAVECHECK_SHUFFLE(__shfl_up, Up)
WAVECHECK_SHUFFLE(__shfl_down, Down)
WAVECHECK_SHUFFLE(__shfl_xor, Xor)

#undef WAVECHECK_SHUFFLE

template <class Mask> void __syncwarp(Mask mask) { wavecheck::sim::checked_mask(mask), __syncwarp(); }
template <class Mask> unsigned long long __ballot_sync(Mask mask, int vote) { return __ballot(vote) & wavecheck::sim::checked_mask(mask); }
template <class Mask> int __any_sync(Mask mask, int vote) { return __ballot_sync(mask, vote) != 0; }
template <class Mask> int __all_sync(Mask mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T>
unsigned long long __match_any(T value) {
    const wavecheck::sim::Word mine = wavecheck::sim::to_word(value), active = __activemask();
    unsigned long long peers = 0;
    for (int lane = 0; lane < warpSize; ++lane) peers |= wavecheck::sim::Word(wavecheck_pull(mine, lane, 0) == mine) << lane;
    return peers & active;
}

template <class T>
unsigned long long __match_all(T value, int* all_equal) {
    const unsigned long long active = __activemask();
    *all_equal = __match_any(value) == active;
    return *all_equal ? active : 0;
}

template <class Mask, class T> unsigned long long __match_any_sync(Mask mask, T value) { return __match_any(value) & wavecheck::sim::checked_mask(mask); }

template <class Mask, class T>
unsigned long long __match_all_sync(Mask mask, T value, int* all_equal) {
    const unsigned long long active = __ballot_sync(mask, true);
    *all_equal = __match_any_sync(mask, value) == active;
    return *all_equal ? active : 0;
}
