// clang's amdgcn builtins for indexes, scheduling, lanes and scalar arithmetic. All are declared
// for every target: builtins.txt says which a target has.
#pragma once

#include "bits.h"
#include "language.h"

#define WAVECHECK_AXES(axis)                                                                        \
    inline unsigned __builtin_amdgcn_workitem_id_##axis() { return threadIdx.axis; }                \
    inline unsigned __builtin_amdgcn_workgroup_id_##axis() { return blockIdx.axis; }                \
    inline unsigned short __builtin_amdgcn_workgroup_size_##axis() { return blockDim.axis; }        \
    inline unsigned __builtin_amdgcn_grid_size_##axis() { return gridDim.axis * blockDim.axis; }

WAVECHECK_AXES(x)
WAVECHECK_AXES(y)
WAVECHECK_AXES(z)

#undef WAVECHECK_AXES

constexpr unsigned __builtin_amdgcn_wavefrontsize() { return warpSize; }
inline bool __builtin_amdgcn_is_shared(const void* address) { return wavecheck_is_shared(address); }

// For some targets some compilers put a wait before this, but nothing promises it.
inline void __builtin_amdgcn_s_barrier() { wavecheck_barrier(false, true); }

// Shared memory is counted by the field lgkmcnt, whose largest value means no wait. gfx12 ignores the operand.
inline void __builtin_amdgcn_s_waitcnt(int counts) {
    constexpr int SHIFT = WAVECHECK_GENERATION >= 11 ? 4 : 8, LARGEST = WAVECHECK_GENERATION >= 10 ? 63 : 15;
    const int outstanding = WAVECHECK_GENERATION >= 12 ? 0 : counts >> SHIFT & LARGEST;
    if (outstanding != LARGEST) wavecheck_await_shared(outstanding);
}

inline void __builtin_amdgcn_wave_barrier() { wavecheck_wave_barrier(); }
inline void __builtin_amdgcn_s_sleep(int) { wavecheck_sleep(); }
inline uint64_t __builtin_amdgcn_s_memtime() { return wavecheck_clock(); }
inline uint64_t __builtin_amdgcn_s_memrealtime() { return wavecheck_clock(); }

// The scopes narrower than a device are "workgroup", "wavefront" and "singlethread". The spaces are "global" and
// "local", and a fence that names neither covers both.
template <class... Spaces>
void __builtin_amdgcn_fence(unsigned, const char* scope, Spaces... spaces) {
    const bool beyond_block = *scope != 'w' && *scope != 's', beyond_wave = beyond_block || scope[1] == 'o';
    wavecheck_fence(beyond_block, beyond_wave && (sizeof...(spaces) == 0 || ((*spaces == 'l') || ...)));
}

// These only steer the compiler's or the hardware's scheduling.
inline void __builtin_amdgcn_sched_barrier(int) {}
inline void __builtin_amdgcn_sched_group_barrier(int, int, int) {}
inline void __builtin_amdgcn_iglp_opt(int) {}
inline void __builtin_amdgcn_s_setprio(short) {}

inline unsigned __builtin_amdgcn_ballot_w32(bool vote) { return wavecheck_ballot(vote); }
inline uint64_t __builtin_amdgcn_ballot_w64(bool vote) { return wavecheck_ballot(vote); }
inline uint64_t __builtin_amdgcn_read_exec() { return wavecheck_ballot(true); }
inline unsigned __builtin_amdgcn_read_exec_lo() { return wavecheck_ballot(true); }
inline unsigned __builtin_amdgcn_read_exec_hi() { return wavecheck_ballot(true) >> 32; }
inline unsigned __builtin_amdgcn_mbcnt_lo(unsigned mask, unsigned sum) { return sum + __popc(mask & ((uint64_t{1} << wavecheck_lane) - 1)); }
inline unsigned __builtin_amdgcn_mbcnt_hi(unsigned mask, unsigned sum) { return sum + __popc(mask & ((uint64_t{1} << wavecheck_lane) - 1) >> 32); }

inline int __builtin_amdgcn_readfirstlane(int value) { return wavecheck_read_first_lane(unsigned(value)); }
inline int __builtin_amdgcn_readlane(int value, int lane) { return wavecheck_read_lane(unsigned(value), lane); }
inline int __builtin_amdgcn_ds_bpermute(int address, int value) { return wavecheck_pull(unsigned(value), address >> 2 & 63, 0); }
inline int __builtin_amdgcn_ds_permute(int address, int value) { return wavecheck_push(unsigned(value), address >> 2 & 63); }

inline int __builtin_amdgcn_ds_swizzle(int value, int pattern) {
    const int lane = wavecheck_lane;
    if (pattern >= 0xc000) wavecheck_unsupported("the rotate and FFT modes of __builtin_amdgcn_ds_swizzle");
    const int in_quad = (lane & ~3) | (pattern >> 2 * (lane & 3) & 3);
    const int masked = (lane & 32) | (((lane & pattern) | pattern >> 5) ^ pattern >> 10) % 32;
    return wavecheck_pull(unsigned(value), pattern & 0x8000 ? in_quad : masked, 0);
}

namespace wavecheck::sim {

// The lane that a DPP control reads, or -1 for none.
inline int dpp_source(int control, int lane) {
    const int row = lane & ~15, column = lane & 15, count = control & 15;
    if (control < 0x100) return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
    if (control >> 4 == 0x10 && count) return column + count < 16 ? lane + count : -1;
    if (control >> 4 == 0x11 && count) return column >= count ? lane - count : -1;
    if (control >> 4 == 0x12 && count) return row | ((column - count) & 15);
    if (control == 0x140) return lane ^ 15;
    if (control == 0x141) return lane ^ 7;
    if (warpSize == 64) {
        if (control == 0x130) return lane < 63 ? lane + 1 : -1;
        if (control == 0x134) return (lane + 1) & 63;
        if (control == 0x138) return lane - 1;
        if (control == 0x13c) return (lane - 1) & 63;
        // The rows that a broadcast does not reach read themselves, whatever `old` and `bound_ctrl` are.
        if (control == 0x142) return lane >= 16 ? row - 1 : lane;
        if (control == 0x143) return lane >= 32 ? 31 : lane;
    } else if (control >> 4 == 0x16) {
        return lane ^ count;
    }
#if __AMDGCN_WAVEFRONT_SIZE__ == 32 || __has_builtin(__builtin_amdgcn_mfma_f64_16x16x4f64)
    if (control >> 4 == 0x15) return row | count;
#endif
    wavecheck_fail("bad DPP control", "gives a DPP builtin a control that this target does not have");
}

// Up to clang 19 the DPP builtins take an int, and any other operand is silently converted to one.
template <class T>
T dpp_operand(T value) {
    if constexpr (!is_integer<T> || sizeof(T) > 4) {
        if (to_integer<int>(double(value)) != double(value))
            wavecheck_fail("truncated DPP operand",
                           "gives a DPP builtin a value that is no int, which ROCm 6.3 and clang 19 convert to one; "
                           "pass its bits, as __float_as_int gives them");
    }
    return value;
}

template <class T>
T dpp(Word old, T value, int control, int rows, int banks, bool zero) {
    const bool enabled = rows >> wavecheck_lane / 16 & banks >> wavecheck_lane / 4 % 4 & 1;
    const int source = dpp_source(control, wavecheck_lane);
    return from_word<T>(wavecheck_pull(to_word(dpp_operand(value)), enabled ? source : -1, enabled && zero ? 0 : old));
}

inline unsigned permute_in_rows(unsigned old, unsigned value, unsigned low, unsigned high, bool inactive, bool zero, int flip) {
    if (inactive && wavecheck_ballot(true) != ~Word{0} >> (64 - warpSize)) wavecheck_unsupported("a permlane that fetches inactive lanes");
    const int column = (Word{high} << 32 | low) >> 4 * (wavecheck_lane & 15) & 15;
    return wavecheck_pull(value, ((wavecheck_lane & ~15) ^ flip) | column, zero ? 0 : old);
}

}  // namespace wavecheck::sim

template <class T>
T __builtin_amdgcn_update_dpp(wavecheck::sim::Given<T> old, T value, int control, int rows, int banks, bool zero) {
    using namespace wavecheck::sim;
    return dpp(to_word(dpp_operand(old)), value, control, rows, banks, zero);
}

// A lane that is not written holds anything on hardware, so here it holds something that shows.
template <class T>
T __builtin_amdgcn_mov_dpp(T value, int control, int rows, int banks, bool zero) {
    return wavecheck::sim::dpp(0x7ff800007fc0dead, value, control, rows, banks, zero);
}

inline unsigned __builtin_amdgcn_mov_dpp8(unsigned value, unsigned selectors) {
    return wavecheck_pull(value, (wavecheck_lane & ~7) | (selectors >> 3 * (wavecheck_lane & 7) & 7), 0);
}

inline unsigned __builtin_amdgcn_permlane16(unsigned old, unsigned value, unsigned low, unsigned high, bool inactive, bool zero) {
    return wavecheck::sim::permute_in_rows(old, value, low, high, inactive, zero, 0);
}

inline unsigned __builtin_amdgcn_permlanex16(unsigned old, unsigned value, unsigned low, unsigned high, bool inactive, bool zero) {
    return wavecheck::sim::permute_in_rows(old, value, low, high, inactive, zero, 16);
}

// HIP's names for these builtins.
inline unsigned __hip_ds_bpermute(int address, unsigned value) { return __builtin_amdgcn_ds_bpermute(address, value); }
inline unsigned __hip_ds_permute(int address, unsigned value) { return __builtin_amdgcn_ds_permute(address, value); }
inline float __hip_ds_bpermutef(int address, float value) { return __uint_as_float(__hip_ds_bpermute(address, __float_as_uint(value))); }
inline float __hip_ds_permutef(int address, float value) { return __uint_as_float(__hip_ds_permute(address, __float_as_uint(value))); }
inline unsigned __hip_ds_swizzle(unsigned value, int pattern) { return __builtin_amdgcn_ds_swizzle(value, pattern); }
inline float __hip_ds_swizzlef(float value, int pattern) { return __uint_as_float(__hip_ds_swizzle(__float_as_uint(value), pattern)); }
inline int __hip_move_dpp(int value, int control, int rows, int banks, bool zero) { return __builtin_amdgcn_mov_dpp(value, control, rows, banks, zero); }
template <int PATTERN> unsigned __hip_ds_swizzle_N(unsigned value) { return __hip_ds_swizzle(value, PATTERN); }
template <int PATTERN> float __hip_ds_swizzlef_N(float value) { return __hip_ds_swizzlef(value, PATTERN); }
template <int CONTROL, int ROWS, int BANKS, bool ZERO> int __hip_move_dpp_N(int value) { return __hip_move_dpp(value, CONTROL, ROWS, BANKS, ZERO); }

inline float __builtin_amdgcn_rcpf(float x) { return 1 / x; }
inline double __builtin_amdgcn_rcp(double x) { return 1 / x; }
inline float __builtin_amdgcn_sqrtf(float x) { return __builtin_sqrtf(x); }
inline double __builtin_amdgcn_sqrt(double x) { return __builtin_sqrt(x); }
inline float __builtin_amdgcn_rsqf(float x) { return 1 / __builtin_sqrt(x); }
inline double __builtin_amdgcn_rsq(double x) { return 1 / __builtin_sqrt(x); }
inline float __builtin_amdgcn_exp2f(float x) { return __builtin_exp2f(x); }
inline float __builtin_amdgcn_logf(float x) { return __builtin_log2f(x); }
inline float __builtin_amdgcn_ldexpf(float x, int exponent) { return __builtin_ldexpf(x, exponent); }
inline float __builtin_amdgcn_fractf(float x) { return __builtin_fminf(x - __builtin_floorf(x), 0x1.fffffep-1f); }
// In turns, not radians.
inline float __builtin_amdgcn_sinf(float x) { return __builtin_sin(x * 6.283185307179586); }
inline float __builtin_amdgcn_cosf(float x) { return __builtin_cos(x * 6.283185307179586); }

inline float __builtin_amdgcn_fmed3f(float a, float b, float c) {
    const float low = __builtin_fminf(a, b);
    if (a != a || b != b || c != c) return __builtin_fminf(low, c);
    return __builtin_fmaxf(low, __builtin_fminf(__builtin_fmaxf(a, b), c));
}

inline unsigned __builtin_amdgcn_alignbit(unsigned high, unsigned low, unsigned bits) { return __funnelshift_r(low, high, bits); }
inline unsigned __builtin_amdgcn_alignbyte(unsigned high, unsigned low, unsigned bytes) { return __funnelshift_r(low, high, 8 * bytes); }
inline unsigned __builtin_amdgcn_ubfe(unsigned x, unsigned offset, unsigned width) { return __bitextract_u32(x, offset, width); }

inline unsigned __builtin_amdgcn_sbfe(unsigned x, unsigned offset, unsigned width) {
    return width % 32 ? int(unsigned(int(x) >> offset % 32) << (32 - width % 32)) >> (32 - width % 32) : 0;
}

inline unsigned __builtin_amdgcn_perm(unsigned high, unsigned low, unsigned selectors) {
    const uint64_t bytes = uint64_t{high} << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 32; i += 8) {
        // 8 to 11 spread the sign of a 16-bit word, 12 is zero, and the rest are all ones.
        const unsigned s = selectors >> i & 0xff;
        result |= (0xff & (s < 8 ? bytes >> 8 * s : s < 12 ? -(bytes >> (16 * (s - 8) + 15) & 1) : s == 12 ? 0 : 0xff)) << i;
    }
    return result;
}

#ifndef __clang__
#define __builtin_bitreverse32 __brev
#define __builtin_bitreverse64 __brevll
#endif
