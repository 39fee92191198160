// The order in which blocks take the tiles of a result.
#pragma once

struct Corner {
    int top, left;
};

// Tiles go down a band of BAND_TILES before they go across, so that those which are summed together
// cover a squarish part of the result and share their operands in L2.
template <int ROWS, int COLUMNS, int BAND_TILES>
struct Bands {
    int down, across;

    __device__ Bands(int m, int n) : down((m + ROWS - 1) / ROWS), across((n + COLUMNS - 1) / COLUMNS) {}

    __device__ int tiles() const { return down * across; }

    __device__ Corner corner(int tile) const {
        const int band_top = tile / (BAND_TILES * across) * BAND_TILES, index = tile % (BAND_TILES * across);
        const int height = min(down - band_top, BAND_TILES);
        return {(band_top + index % height) * ROWS, index / height * COLUMNS};
    }
};
