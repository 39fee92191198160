// NVIDIA's tensor cores, through `mma.sync`.
#pragma once

#include "fragment.h"
#include "ptx.h"

// A warp is 8 quads of 4 lanes. Quad q holds lines q and q + 8 of an operand and the same rows of
// the result, which is two 16 x 8 halves with two neighbouring columns of each to a lane.
template <class T>
struct MmaLayout {
    using Element = T;
    using Input = T;
    using Sum = SumOf<T>;
    using Sums = Array<Sum, SUMS_PER_LANE>;
    using Piece = Array<uint32_t, 2>;
    static constexpr int QUAD = 4;
    static constexpr int HALF = FRAGMENT / 2;
    static constexpr int PER_LANE = sizeof(Piece) / sizeof(T);
    static constexpr int K = QUAD * PER_LANE;

    // Line q in words 0 and 1, and line q + 8 in words 2 and 3. The instructions number k
    // differently, but for A and B alike, which leaves the sum the same.
    __device__ static Chunk load_b(const T* lines, int pitch, int lane) {
        const T* first = lines + lane / QUAD * pitch + lane % QUAD * PER_LANE;
        const Piece upper = *reinterpret_cast<const Piece*>(first);
        const Piece lower = *reinterpret_cast<const Piece*>(first + HALF * pitch);
        return {upper[0], upper[1], lower[0], lower[1]};
    }

    __device__ static int row(int lane, int i) { return lane / QUAD + i / 2 % 2 * HALF; }
    __device__ static int column(int lane, int i) { return lane % QUAD * 2 + i % 2 + i / 4 * HALF; }
};

template <class T>
struct Mma : MmaLayout<T> {
    // A's registers alternate between the two lines.
    __device__ static Chunk load_a(const T* lines, int pitch, int lane) {
        const Chunk words = MmaLayout<T>::load_b(lines, pitch, lane);
        return {words[0], words[2], words[1], words[3]};
    }

    __device__ static void multiply(const Chunk& a, const Chunk& b, typename MmaLayout<T>::Sums& sums) {
        ptx::mma<T>(&sums[0], a, b[0], b[1]);
        ptx::mma<T>(&sums[4], a, b[2], b[3]);
    }
};

// In f64, a lane holds one element of each of its two lines.
template <>
struct Mma<double> : MmaLayout<double> {
    __device__ static Chunk load_a(const double* lines, int pitch, int lane) {
        return load_b(lines, pitch, lane);
    }

    __device__ static void multiply(const Chunk& a, const Chunk& b, Sums& sums) {
        const auto rows = bit_cast<Elements<double>>(a), columns = bit_cast<Elements<double>>(b);
        ptx::mma_f64(&sums[0], rows, columns[0]);
        ptx::mma_f64(&sums[4], rows, columns[1]);
    }
};

template <class T>
using MatrixUnit = Mma<T>;
