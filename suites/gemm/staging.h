// The way from memory to shared memory, with a stop in registers so that the next slice of an
// operand is in flight while this one is multiplied.
#pragma once

#include "chunk.h"

constexpr int THREADS = 256;
constexpr int CHUNKS_DEEP = 4;

// How far along k one slice reaches.
template <class T>
constexpr int DEPTH = CHUNKS_DEEP * PER_CHUNK<T>;

// TILE rows of A or columns of B, with k contiguous: the order in which every unit reads them.
template <class Unit, int TILE>
struct Slice {
    using Input = typename Unit::Input;
    // The padding starts neighbouring rows in different banks.
    static constexpr int PITCH = DEPTH<typename Unit::Element> + PER_CHUNK<Input>;

    alignas(Chunk) Input lines[TILE][PITCH];

    // Converts and stores neighbours along k, which must start on a chunk.
    template <class From, int N>
    __device__ __forceinline__ void put(int line, int k, const Array<From, N>& values) {
        Array<Input, N> inputs;
        for (int i = 0; i < N; ++i) inputs[i] = Input(values[i]);
        *reinterpret_cast<Array<Input, N>*>(&lines[line][k]) = inputs;
    }
};

// Which index of an operand runs along k: A[m, k] has it in its columns, B[k, n] in its rows.
enum class KAlong { Columns, Rows };

// One thread's share of a slice.
template <class Unit, int TILE, KAlong ALONG>
class Staging {
    using Element = typename Unit::Element;
    using Input = typename Unit::Input;
    static constexpr int WIDTH = PER_CHUNK<Element>;
    static constexpr int CHUNKS = TILE * CHUNKS_DEEP / THREADS;
    static_assert(CHUNKS * THREADS == TILE * CHUNKS_DEEP, "the threads must share a slice evenly");

    Chunk chunks[CHUNKS];

    struct Place {
        int line, k;
    };

    // The order 0, APART, 1, APART + 1 and so on.
    template <int APART>
    __device__ static int interleave(unsigned i) {
        return i / (2 * APART) * (2 * APART) + i % 2 * APART + i / 2 % APART;
    }

    // Neighbouring threads differ in k, which keeps their stores out of each other's banks. Unless it is
    // widened, a line covers half of the banks, and the line four further on covers the other half.
    __device__ static Place place(int chunk) {
        constexpr int LINES_APART = sizeof(Input) == sizeof(Element) ? 4 : 1;
        const unsigned index = chunk * THREADS + threadIdx.x;
        if (ALONG == KAlong::Columns)
            return {interleave<LINES_APART>(index / CHUNKS_DEEP), int(index % CHUNKS_DEEP * WIDTH)};
        return {interleave<(LINES_APART + WIDTH - 1) / WIDTH>(index / DEPTH<Element>) * WIDTH,
                int(index % DEPTH<Element>)};
    }

public:
    template <class Source>
    __device__ __forceinline__ void fetch(const Source& source, int first_line, int first_k) {
#pragma unroll
        for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const int line = first_line + place(chunk).line, k = first_k + place(chunk).k;
            chunks[chunk] = ALONG == KAlong::Columns ? source.fetch(line, k) : source.fetch(k, line);
        }
    }

    __device__ __forceinline__ void store(Slice<Unit, TILE>& slice) const {
#pragma unroll
        for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const Place to = place(chunk);
            const auto elements = bit_cast<Elements<Element>>(chunks[chunk]);
            if (ALONG == KAlong::Columns) {
                slice.put(to.line, to.k, elements);
            } else {
                for (int i = 0; i < WIDTH; ++i) slice.lines[to.line + i][to.k] = Input(elements[i]);
            }
        }
    }
};
