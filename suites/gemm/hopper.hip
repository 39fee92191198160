// C[m, n] = A[m, k] B[k, n] on Hopper. B is row-major for the 16-bit types, and column-major for the
// 8-bit ones, which the tensor cores read in no other way.
//
// A block stays on its multiprocessor and takes one tile after another. One thread has slices of A
// and B copied into a ring of STAGES stages, and two groups of warps each sum half of the tile.
//
// suite.toml sets TILE_N, STAGES and BAND.
#include "bands.h"
#include "hopper/wgmma.h"

constexpr int SUMMING_GROUPS = 2;
constexpr int THREADS = (1 + SUMMING_GROUPS) * wgmma::GROUP;
constexpr int TILE_M = SUMMING_GROUPS * wgmma::ROWS;
using Tiles = Bands<TILE_M, TILE_N, BAND>;

// How far along k one slice reaches.
template <class T>
constexpr int DEPTH = BOX_BYTES / sizeof(T);

template <class T>
constexpr bool B_IS_ROW_MAJOR = sizeof(T) == 2;

struct Operands {
    TensorMap a, b;
};

// A column-major B is one box. A row-major one is squares of DEPTH, from left to right.
struct Stage {
    uint8_t a[TILE_M][BOX_BYTES], b[TILE_N][BOX_BYTES];
};

// A block's slices are numbered on through its tiles, and take the stages in turn.
struct Ring {
    Stage stages[STAGES];
    Barrier filled[STAGES], emptied[STAGES];
};

// Runs once, before the product.
template <class T>
__global__ void describe(const T* a, const T* b, Operands* operands, int m, int n, int k) {
    operands->a.describe(a, m, k * sizeof(T), TILE_M);
    if (B_IS_ROW_MAJOR<T>) {
        operands->b.describe(b, k, n * sizeof(T), DEPTH<T>);
    } else {
        operands->b.describe(b, n, k * sizeof(T), TILE_N);
    }
}

template <class T>
__device__ __forceinline__ void copy_tiles(Ring& ring, const Operands& from, Tiles tiles, int k) {
    from.a.acquire();
    from.b.acquire();
    unsigned slice = 0;
    for (int tile = blockIdx.x; tile < tiles.tiles(); tile += gridDim.x) {
        const auto [top, left] = tiles.corner(tile);
        for (int first = 0; first < k; first += DEPTH<T>, ++slice) {
            Stage& to = ring.stages[slice % STAGES];
            Barrier& filled = ring.filled[slice % STAGES];
            ring.emptied[slice % STAGES].wait(slice / STAGES - 1);
            filled.arrive_and_announce(sizeof(Stage));
            from.a.copy(to.a, top, first * sizeof(T), filled);
            if (B_IS_ROW_MAJOR<T>) {
                for (int column = 0; column < TILE_N; column += DEPTH<T>)
                    from.b.copy(to.b[column], first, (left + column) * sizeof(T), filled);
            } else {
                from.b.copy(to.b, left, first * sizeof(T), filled);
            }
        }
    }
}

// The product of one slice, for the 2 N columns from `left` on. It is added to `sums`, or replaces them.
template <class T, bool ADD, int N>
__device__ __forceinline__ void multiply(const Stage& stage, int top, int left, SumOf<T> (&sums)[N]) {
    using Instruction = wgmma::Instruction<T, 2 * N>;
    const auto a = [&](int byte) { return wgmma::operand(&stage.a[top][byte]); };
    const auto b = [&](int byte) {
        return B_IS_ROW_MAJOR<T> ? wgmma::operand(stage.b[left + byte / sizeof(T)], DEPTH<T> * BOX_BYTES)
                                 : wgmma::operand(&stage.b[left][byte]);
    };
    wgmma::run(sums, [&] {
        Instruction::template start<ADD>(sums, a(0), b(0));
#pragma unroll
        for (int byte = wgmma::STEP_BYTES; byte < BOX_BYTES; byte += wgmma::STEP_BYTES)
            Instruction::template start<true>(sums, a(byte), b(byte));
    });
}

template <class T>
__device__ __forceinline__ void add_slice(const Stage& stage, int top, SumOf<T> (&sums)[TILE_N / 2]) {
    multiply<T, true>(stage, top, 0, sums);
}

// The tensor cores keep only 14 bits of an FP8 sum, so each slice starts afresh and is added in f32.
template <>
__device__ __forceinline__ void add_slice<wavecheck::f8e4m3>(const Stage& stage, int top,
                                                             float (&sums)[TILE_N / 2]) {
    constexpr int COLUMNS = 128;
    float part[COLUMNS / 2];
#pragma unroll
    for (int left = 0; left < TILE_N; left += COLUMNS) {
        multiply<wavecheck::f8e4m3, false>(stage, top, left, part);
#pragma unroll
        for (int i = 0; i < COLUMNS / 2; ++i) sums[left / 2 + i] += part[i];
    }
}

template <class T>
__device__ __forceinline__ void sum_tiles(Ring& ring, SumOf<T>* c, Tiles tiles, int m, int n, int k) {
    const int group_top = (threadIdx.x / wgmma::GROUP - 1) * wgmma::ROWS;
    unsigned slice = 0;
    for (int tile = blockIdx.x; tile < tiles.tiles(); tile += gridDim.x) {
        SumOf<T> sums[TILE_N / 2] = {};
        for (int first = 0; first < k; first += DEPTH<T>, ++slice) {
            ring.filled[slice % STAGES].wait(slice / STAGES);
            add_slice<T>(ring.stages[slice % STAGES], group_top, sums);
            if (threadIdx.x % WAVE == 0) ring.emptied[slice % STAGES].arrive();
        }

        const auto [top, left] = tiles.corner(tile);
#pragma unroll
        for (int i = 0; i < TILE_N / 2; i += 2) {
            using Pair = Array<SumOf<T>, 2>;
            const int row = top + group_top + wgmma::row(i), column = left + wgmma::column(i);
            if (row < m && column < n)
                *reinterpret_cast<Pair*>(c + size_t(row) * n + column) = {sums[i], sums[i + 1]};
        }
    }
}

// n must be even.
template <class T>
__global__ void __launch_bounds__(THREADS, 1)
    hopper(const Operands* operands, SumOf<T>* c, int m, int n, int k) {
    // The boxes' permutation repeats every 1024 bytes of address.
    extern __shared__ __align__(1024) uint8_t shared[];
    Ring& ring = *reinterpret_cast<Ring*>(shared);
    if (threadIdx.x < STAGES) {
        ring.filled[threadIdx.x].start(1);
        ring.emptied[threadIdx.x].start(SUMMING_GROUPS * wgmma::GROUP / WAVE);
    }
    __syncthreads();

    // The copying group hands most of its registers to the others.
    if (threadIdx.x < wgmma::GROUP) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x == 0) copy_tiles<T>(ring, *operands, Tiles(m, n), k);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        sum_tiles<T>(ring, c, Tiles(m, n), m, n, k);
    }
}
