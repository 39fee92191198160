// C[m, n] = A[m, k] B[k, n] for 16-bit types on NVIDIA's tensor cores, which outrun gemm.hip's way
// of feeding them. Here STAGES slices are on their way into shared memory at once, and the
// fragments of one step are loaded while those of the step before are multiplied.
//
// suite.toml sets TILE_M, TILE_N, TILE_K, STAGES and BAND.
#include "bands.h"
#include "swizzled.h"
#include "units/mma.h"

// Each warp sums a square this wide: the most that fits in its registers.
constexpr int WARP_TILE = 64;
constexpr int FRAGMENTS = WARP_TILE / FRAGMENT;
constexpr int WARPS_ACROSS = TILE_N / WARP_TILE;
constexpr int THREADS = TILE_M / WARP_TILE * WARPS_ACROSS * WAVE;
constexpr int STEPS = TILE_K / FRAGMENT;
static_assert(STEPS % 2 == 0, "the two sets of fragments alternate within a slice");

// A stage of shared memory holds a slice of A, then a slice of B.
constexpr uint32_t ELEMENT_BYTES = 2;
constexpr uint32_t B_OFFSET = TILE_M * TILE_K * ELEMENT_BYTES;
constexpr uint32_t STAGE_BYTES = B_OFFSET + TILE_K * TILE_N * ELEMENT_BYTES;

template <class T>
struct Warp {
    struct Fragments {
        Chunk a[FRAGMENTS], b[FRAGMENTS];
    };

    const unsigned lane = threadIdx.x % WAVE;
    const unsigned top = threadIdx.x / WAVE / WARPS_ACROSS * WARP_TILE;
    const unsigned left = threadIdx.x / WAVE % WARPS_ACROSS * WARP_TILE;
    Fragments fragments[2];
    typename Mma<T>::Sums sums[FRAGMENTS][FRAGMENTS] = {};

    // A fragment is 16 rows of two chunks, and each lane names one of the 32.
    __device__ __forceinline__ void load(uint32_t stage, int step) {
        using A = Swizzle<T, TILE_K>;
        using B = Swizzle<T, TILE_N>;
        const unsigned row = lane % FRAGMENT, chunk = lane / FRAGMENT;
        Fragments& to = fragments[step % 2];
#pragma unroll
        for (int i = 0; i < FRAGMENTS; ++i) {
            const uint32_t a = stage + A::offset(top + row, 2 * step + chunk);
            const uint32_t b = stage + B::offset(row, left / PER_CHUNK<T> + 2 * i + chunk);
            to.a[i] = ptx::load_matrices(a + i * FRAGMENT * A::ROW_BYTES);
            to.b[i] = ptx::load_matrices_transposed(b + B_OFFSET + step * FRAGMENT * B::ROW_BYTES);
        }
    }

    __device__ __forceinline__ void multiply(int step) {
        const Fragments& from = fragments[step % 2];
#pragma unroll
        for (int i = 0; i < FRAGMENTS; ++i)
#pragma unroll
            for (int j = 0; j < FRAGMENTS; ++j) Mma<T>::multiply(from.a[i], from.b[j], sums[i][j]);
    }

    // `c` is the corner of the block's tile, with `rows` and `columns` of C from there on.
    template <bool WHOLE>
    __device__ __forceinline__ void store(float* c, int pitch, int rows, int columns) const {
#pragma unroll
        for (int f = 0; f < FRAGMENTS * FRAGMENTS; ++f) {
            const int i = f / FRAGMENTS, j = f % FRAGMENTS;
#pragma unroll
            for (int s = 0; s < SUMS_PER_LANE; s += 2) {
                const int row = top + i * FRAGMENT + Mma<T>::row(lane, s);
                const int column = left + j * FRAGMENT + Mma<T>::column(lane, s);
                float* const to = c + size_t(row) * pitch + column;
                if (WHOLE) {
                    *reinterpret_cast<float2*>(to) = make_float2(sums[i][j][s], sums[i][j][s + 1]);
                } else if (row < rows) {
                    if (column < columns) to[0] = sums[i][j][s];
                    if (column + 1 < columns) to[1] = sums[i][j][s + 1];
                }
            }
        }
    }
};

template <bool WHOLE, class T>
__device__ __forceinline__ void sum_tile(const Matrix<T>& a, const Matrix<T>& b, float* c, int top,
                                         int left) {
    extern __shared__ Chunk shared[];
    const uint32_t first_stage = ptx::shared_address(shared);
    const uint32_t last_stage = first_stage + (STAGES - 1) * STAGE_BYTES;
    const int slices = (a.columns + TILE_K - 1) / TILE_K;
    TileCopier<T, TILE_M, TILE_K, THREADS, WHOLE> next_a(a, top, 0);
    TileCopier<T, TILE_K, TILE_N, THREADS, WHOLE> next_b(b, 0, left);

    // A slice is copied in parts, one to a step, so that the copies do not queue up. A slice past
    // the end still commits an empty group, which keeps the count of pending groups the same.
    const auto copy = [&](int slice, uint32_t stage, int part) {
        if (slice < slices) {
            next_a.template copy<STEPS>(stage, part);
            next_b.template copy<STEPS>(stage + B_OFFSET, part);
        }
        if (part == STEPS - 1) {
            ptx::commit_copies();
            next_a.advance(0, TILE_K);
            next_b.advance(TILE_K, 0);
        }
    };
    const auto await_oldest = [] {
        ptx::wait_for_copies<STAGES - 2>();
        __syncthreads();
    };

    for (int slice = 0; slice < STAGES - 1; ++slice)
#pragma unroll
        for (int part = 0; part < STEPS; ++part) copy(slice, first_stage + slice * STAGE_BYTES, part);
    await_oldest();

    Warp<T> warp;
    warp.load(first_stage, 0);
    uint32_t reading = first_stage, writing = last_stage;
    for (int slice = 0; slice < slices; ++slice) {
#pragma unroll
        for (int step = 0; step < STEPS; ++step) {
            copy(slice + STAGES - 1, writing, step);
            if (step == STEPS - 1) {
                // Past this barrier every warp has the slice's last fragments, so its stage is free.
                await_oldest();
                writing = reading;
                reading = reading == last_stage ? first_stage : reading + STAGE_BYTES;
            }
            // The very last load reads a stale stage and is never used: cheaper than a branch.
            warp.load(reading, (step + 1) % STEPS);
            warp.multiply(step);
        }
    }
    warp.template store<WHOLE>(c + size_t(top) * b.columns + left, b.columns, a.rows - top, b.columns - left);
}

template <class T>
__global__ void __launch_bounds__(THREADS) pipelined(const T* a, const T* b, float* c, int m, int n, int k) {
    const auto [top, left] = Bands<TILE_M, TILE_N, BAND>(m, n).corner(blockIdx.x);
    const Matrix<T> rows{a, m, k, k}, columns{b, k, n, n};
    if (top + TILE_M <= m && left + TILE_N <= n && k % TILE_K == 0 && n % PER_CHUNK<T> == 0) {
        sum_tile<true>(rows, columns, c, top, left);
    } else {
        sum_tile<false>(rows, columns, c, top, left);
    }
}
