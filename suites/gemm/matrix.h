// Operands in memory, read a chunk at a time.
#pragma once

#include "chunk.h"

// A row-major matrix that reads as zero past its edges, so that a product needs no edge cases.
template <class T>
struct Matrix {
    const T* data;
    int rows, columns;
    int pitch;  // elements from one row to the next

    __device__ const T* at(int row, int column) const { return data + size_t(row) * pitch + column; }

    __device__ bool has_aligned_rows() const {
        return reinterpret_cast<size_t>(data) % sizeof(Chunk) == 0 && pitch % PER_CHUNK<T> == 0;
    }

    // Whether one load can read the chunk that starts here.
    __device__ bool has_chunk(int row, int column) const {
        const bool aligned = reinterpret_cast<size_t>(at(row, column)) % sizeof(Chunk) == 0;
        return aligned && row < rows && column + PER_CHUNK<T> <= columns;
    }

    __device__ Chunk fetch(int row, int column) const {
        if (has_chunk(row, column)) return *reinterpret_cast<const Chunk*>(at(row, column));
        if (row >= rows) return {};
        return gather<T>(columns - column, [&](int i) { return *at(row, column + i); });
    }
};
