// Row-major tiles in NVIDIA's shared memory, filled by asynchronous copies. Places in shared
// memory are 32-bit byte addresses: pointer arithmetic would take issue slots from the tensor cores.
#pragma once

#include "matrix.h"
#include "units/ptx.h"

// `ldmatrix` reads the same chunk of 8 rows at once. Permuting each row's chunks differently puts
// those in different banks, and unlike padding it costs no memory.
template <class T, int COLUMNS>
struct Swizzle {
    static constexpr int PERIOD = 8;  // rows, after which the permutations repeat
    static constexpr int WIDTH = COLUMNS / PER_CHUNK<T>;
    static constexpr int ROW_BYTES = COLUMNS * sizeof(T);

    __device__ static uint32_t offset(unsigned row, unsigned chunk) {
        // Rows narrower than the banks are already apart from their nearest neighbours.
        constexpr int ALIKE = WIDTH < PERIOD ? PERIOD / WIDTH : 1;
        return row * ROW_BYTES + (chunk ^ (row % PERIOD / ALIKE)) * uint32_t(sizeof(Chunk));
    }
};

// One thread's part in copying a series of ROWS x COLUMNS tiles. WHOLE promises that they are
// aligned and inside the matrix.
template <class T, int ROWS, int COLUMNS, int THREADS, bool WHOLE>
class TileCopier {
    using Layout = Swizzle<T, COLUMNS>;
    static constexpr int ROWS_PER_PASS = THREADS / Layout::WIDTH;
    static constexpr int PASSES = ROWS / ROWS_PER_PASS;
    static_assert(ROWS_PER_PASS % Layout::PERIOD == 0, "too few threads for a tile this wide");

    const Matrix<T> from;
    const uint32_t offset = Layout::offset(threadIdx.x / Layout::WIDTH, threadIdx.x % Layout::WIDTH);
    int row, column;
    const T* source;

    // The slow way, for rows that start anywhere. Unrolled, it would be most of the kernel's code.
    __device__ void copy_unaligned(uint32_t address) const {
#pragma unroll 1
        for (int down = 0; down < ROWS; down += ROWS_PER_PASS) {
            const uint32_t to = address + offset + down * Layout::ROW_BYTES;
            if (from.has_chunk(row + down, column)) {
                ptx::copy_async(to, source + int64_t(down) * from.pitch);
            } else {
                ptx::store_shared(to, from.fetch(row + down, column));
            }
        }
    }

public:
    __device__ TileCopier(const Matrix<T>& from, int top, int left)
        : from(from),
          row(top + threadIdx.x / Layout::WIDTH),
          column(left + threadIdx.x % Layout::WIDTH * PER_CHUNK<T>),
          source(from.at(row, column)) {}

    // Starts one of PARTS parts of the copy to the tile at `address`.
    template <int PARTS>
    __device__ __forceinline__ void copy(uint32_t address, int part) const {
        static_assert(PASSES % PARTS == 0, "the parts must be equal");
        if (!WHOLE && !from.has_aligned_rows()) {
            if (part == 0) copy_unaligned(address);
            return;
        }
        const int bytes = max(0, min(from.columns - column, PER_CHUNK<T>)) * sizeof(T);
#pragma unroll
        for (int i = 0; i < PASSES / PARTS; ++i) {
            const int down = (part * (PASSES / PARTS) + i) * ROWS_PER_PASS;
            const uint32_t to = address + offset + down * Layout::ROW_BYTES;
            if (WHOLE) {
                ptx::copy_async(to, source + int64_t(down) * from.pitch);
            } else {
                ptx::copy_async(to, source + int64_t(down) * from.pitch, row + down < from.rows ? bytes : 0);
            }
        }
    }

    __device__ void advance(int down, int across) {
        row += down;
        column += across;
        source += int64_t(down) * from.pitch + across;
    }
};
