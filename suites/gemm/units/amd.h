// The register layout that AMD's 16 x 16 matrix instructions share.
#pragma once

#include "fragment.h"

// `vector_size` and not `ext_vector_type`, which g++ lacks when it hosts the simulator.
using f16x4 = _Float16 __attribute__((vector_size(8)));
using f16x8 = _Float16 __attribute__((vector_size(16)));
using f16x16 = _Float16 __attribute__((vector_size(32)));
using i16x4 = short __attribute__((vector_size(8)));
using i16x8 = short __attribute__((vector_size(16)));
using i16x16 = short __attribute__((vector_size(32)));
using i32x2 = int __attribute__((vector_size(8)));
using i32x4 = int __attribute__((vector_size(16)));
using i32x8 = int __attribute__((vector_size(32)));
using f32x4 = float __attribute__((vector_size(16)));
using f32x8 = float __attribute__((vector_size(32)));
using f64x4 = double __attribute__((vector_size(32)));

// A wave is groups of 16 lanes, one lane to a column. A group has neighbouring rows of the
// result, or the groups take turns.
enum class ResultRows { Blocked, Interleaved };

template <class T, int STEP, class OperandRegisters, class SumRegisters, ResultRows ROWS>
struct AmdUnit {
    using Element = T;
    using Input = T;
    using Sum = SumOf<T>;
    using Sums = SumRegisters;
    // A lane loads at least a chunk, since narrower loads meet in the banks. That may feed several
    // instructions.
    static constexpr int PARTS =
        sizeof(OperandRegisters) < sizeof(Chunk) ? sizeof(Chunk) / sizeof(OperandRegisters) : 1;
    struct Operand {
        OperandRegisters part[PARTS];
    };
    static constexpr int K = STEP * PARTS;
    static constexpr int PER_LANE = sizeof(Operand) / sizeof(T);

    // Lane l holds line l % 16, and the groups share out k. Where one group holds all of k, as on
    // gfx11, the others must repeat it. An instruction may number k differently (gfx12's 16-bit
    // ones do), but it does so for A and B alike, which leaves the sum the same.
    __device__ static Operand load_a(const T* lines, int pitch, int lane) {
        const T* first = lines + lane % FRAGMENT * pitch + lane / FRAGMENT * PER_LANE % K;
        return bit_cast<Operand>(*reinterpret_cast<const Array<T, PER_LANE>*>(first));
    }

    __device__ static Operand load_b(const T* lines, int pitch, int lane) {
        return load_a(lines, pitch, lane);
    }

    __device__ static int row(int lane, int i) {
        const int group = lane / FRAGMENT;
        return ROWS == ResultRows::Blocked ? group * SUMS_PER_LANE + i : group + i * (WAVE / FRAGMENT);
    }

    __device__ static int column(int lane, int) { return lane % FRAGMENT; }
};
