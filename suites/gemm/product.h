// The skeleton of every tiled product here: a block of THREADS threads sums one TILE x TILE part
// of A times B through shared memory, on whichever unit it is given (see units.h).
#pragma once

#include "matrix.h"
#include "staging.h"
#include "units.h"

template <class Unit, int TILE>
class Product {
    static constexpr int WAVES_ACROSS = 2;
    static constexpr int WAVES_DOWN = THREADS / WAVE / WAVES_ACROSS;
    // A wave's part of the tile, in fragments.
    static constexpr int DOWN = TILE / WAVES_DOWN / FRAGMENT;
    static constexpr int ACROSS = TILE / WAVES_ACROSS / FRAGMENT;
    static constexpr int STEP = DEPTH<typename Unit::Element>;

    const int lane = threadIdx.x % WAVE;
    const int wave_row = threadIdx.x / WAVE / WAVES_ACROSS * DOWN * FRAGMENT;
    const int wave_column = threadIdx.x / WAVE % WAVES_ACROSS * ACROSS * FRAGMENT;
    typename Unit::Sums sums[DOWN][ACROSS] = {};

    struct Shared {
        Slice<Unit, TILE> a, b;
    };

    // One copy serves all the products of a kernel.
    __device__ static Shared& shared() {
        __shared__ Shared slices;
        return slices;
    }

public:
    using Sum = typename Unit::Sum;

    // Adds the product of two slices that are in shared memory already.
    __device__ __forceinline__ void multiply(const Slice<Unit, TILE>& rows,
                                             const Slice<Unit, TILE>& columns) {
        constexpr int PITCH = Slice<Unit, TILE>::PITCH;
        // A compiler hoists the loads of unrolled steps. On AMD their registers cost waves, and with
        // many steps they spill anywhere.
#if defined(__HIP_PLATFORM_NVIDIA__)
        constexpr int UNROLL = STEP / Unit::K <= 4 ? STEP / Unit::K : 1;
#else
        constexpr int UNROLL = 1;
#endif
#pragma unroll UNROLL
        for (int k = 0; k < STEP; k += Unit::K) {
            decltype(Unit::load_b(nullptr, 0, 0)) b[ACROSS];
#pragma unroll
            for (int j = 0; j < ACROSS; ++j)
                b[j] = Unit::load_b(&columns.lines[wave_column + j * FRAGMENT][k], PITCH, lane);
#pragma unroll
            for (int i = 0; i < DOWN; ++i) {
                const auto a = Unit::load_a(&rows.lines[wave_row + i * FRAGMENT][k], PITCH, lane);
#pragma unroll
                for (int j = 0; j < ACROSS; ++j) Unit::multiply(a, b[j], sums[i][j]);
            }
        }
    }

    // Adds the terms from `k_begin` up to `k_end` of the tile whose corner is at `row`, `column`.
    // `k_end` is the operands' end or a whole number of slices on. A source is anything with a
    // `fetch` like Matrix's. Every thread of the block must call this.
    template <KAlong B_ALONG, class A, class B>
    __device__ __forceinline__ void add(const A& a, const B& b, int row, int column, int k_begin, int k_end) {
        Shared& slices = shared();
        Staging<Unit, TILE, KAlong::Columns> next_a;
        Staging<Unit, TILE, B_ALONG> next_b;
        // Each turn fetches the slice at `k` and multiplies the one before it.
        for (int k = k_begin;; k += STEP) {
            if (k < k_end) {
                next_a.fetch(a, row, k);
                next_b.fetch(b, column, k);
            }
            if (k > k_begin) multiply(slices.a, slices.b);
            __syncthreads();
            if (k >= k_end) return;
            next_a.store(slices.a);
            next_b.store(slices.b);
            __syncthreads();
        }
    }

    // Calls `visit(row, column, sum)`, counting from the tile's corner, for each sum that this
    // thread holds. The visitor may change the sum.
    template <class Visit>
    __device__ __forceinline__ void for_each(Visit visit) {
#pragma unroll
        for (int i = 0; i < DOWN; ++i)
#pragma unroll
            for (int j = 0; j < ACROSS; ++j)
#pragma unroll
                for (int s = 0; s < SUMS_PER_LANE; ++s) {
                    Sum sum = sums[i][j][s];
                    visit(wave_row + i * FRAGMENT + Unit::row(lane, s),
                          wave_column + j * FRAGMENT + Unit::column(lane, s), sum);
                    sums[i][j][s] = sum;
                }
    }
};

// Sums the tile of an m x n product that this block's x and y select, and calls
// `write(row, column, sum)` for each element of it that exists.
template <class Unit, int TILE, KAlong B_ALONG, class A, class B, class Write>
__device__ __forceinline__ void tiled_product(const A& a, const B& b, int m, int n, int k_begin, int k_end,
                                              Write write) {
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    Product<Unit, TILE> product;
    product.template add<B_ALONG>(a, b, top, left, k_begin, k_end);
    product.for_each([&](int row, int column, typename Unit::Sum sum) {
        if (top + row < m && left + column < n) write(top + row, left + column, sum);
    });
}
