// Attention in f16 on NVIDIA's tensor cores, with the scores never leaving the registers. Each warp
// takes its own queries through the keys, while the next keys and values are on their way into
// shared memory. The grid is tiles of queries, by heads.
#include "swizzled.h"
#include "units/mma.h"

constexpr int WARPS = 4;
constexpr int THREADS = WARPS * WAVE;
constexpr int KEYS = 64;  // in one step
using Unit = Mma<__half>;

// Over the four lanes that share a query.
template <class Combine>
__device__ inline float across_query(float value, Combine combine) {
    value = combine(value, __shfl_xor(value, 1));
    return combine(value, __shfl_xor(value, 2));
}

// One lane's part of 16 queries: two of them, which `which` tells apart. DEPTH is d, rounded up.
template <int DEPTH>
struct Queries {
    static constexpr int ACROSS = DEPTH / FRAGMENT;
    static constexpr int KEY_FRAGMENTS = KEYS / FRAGMENT;

    Chunk q[ACROSS];
    Unit::Sums scores[KEY_FRAGMENTS], output[ACROSS] = {};
    float largest[2] = {-INFINITY, -INFINITY}, total[2] = {};

    __device__ static constexpr int which(int sum) { return sum / 2 % 2; }

    // Calls `visit(fragment, sum)` for each place in COUNT fragments.
    template <int COUNT, class Visit>
    __device__ __forceinline__ static void for_each(Visit visit) {
#pragma unroll
        for (int i = 0; i < COUNT * SUMS_PER_LANE; ++i) visit(i / SUMS_PER_LANE, i % SUMS_PER_LANE);
    }

    // Turns the scores into weights, and brings what has been summed to the same scale.
    __device__ __forceinline__ void weigh(float log2_scale) {
        float top[2] = {largest[0], largest[1]}, shift[2], factor[2];
        for_each<KEY_FRAGMENTS>([&](int f, int s) { top[which(s)] = fmaxf(top[which(s)], scores[f][s]); });
#pragma unroll
        for (int i = 0; i < 2; ++i) {
            top[i] = across_query(top[i], [](float a, float b) { return fmaxf(a, b); });
            // While every score so far is masked with -inf, subtracting the largest would give NaN.
            shift[i] = top[i] == -INFINITY ? 0 : top[i];
            factor[i] = ptx::exp2((largest[i] - shift[i]) * log2_scale);
            largest[i] = top[i];
            total[i] *= factor[i];
        }
        for_each<ACROSS>([&](int f, int s) { output[f][s] *= factor[which(s)]; });
        for_each<KEY_FRAGMENTS>([&](int f, int s) {
            scores[f][s] = ptx::exp2((scores[f][s] - shift[which(s)]) * log2_scale);
            total[which(s)] += scores[f][s];
        });
    }

    // A lane's sums lie just as its share of a left operand does.
    __device__ __forceinline__ Chunk weights(int f) const {
        Array<__half2, 4> pairs;
#pragma unroll
        for (int i = 0; i < 4; ++i) pairs[i] = __floats2half2_rn(scores[f][2 * i], scores[f][2 * i + 1]);
        return bit_cast<Chunk>(pairs);
    }
};

// Shared memory holds the block's queries, and then two stages of keys and values.
template <int DEPTH, int STRIPS, bool WHOLE>
__device__ __forceinline__ void attend(const Matrix<__half>& q, const Matrix<__half>& k,
                                       const Matrix<__half>& v, __half* o, bool causal) {
    using Layout = Swizzle<__half, DEPTH>;
    using Strip = Queries<DEPTH>;
    constexpr int QUERIES = WARPS * STRIPS * FRAGMENT;
    constexpr uint32_t FRAGMENT_BYTES = FRAGMENT * Layout::ROW_BYTES, TILE_BYTES = KEYS * Layout::ROW_BYTES;
    extern __shared__ Chunk shared[];
    const uint32_t queries = ptx::shared_address(shared), stages = queries + QUERIES * Layout::ROW_BYTES;
    const auto stage = [&](int first_key) { return stages + first_key / KEYS % 2 * 2 * TILE_BYTES; };

    const unsigned lane = threadIdx.x % WAVE, first_strip = threadIdx.x / WAVE * STRIPS;
    const int top = blockIdx.x * QUERIES, keys_of_block = causal ? min(k.rows, top + QUERIES) : k.rows;
    const auto query = [&](int strip, int sum) {
        return top + (first_strip + strip) * FRAGMENT + Unit::row(lane, sum);
    };
    // The chunk that this lane names to `ldmatrix`, in fragment `f` of 16 rows. Keys are a right
    // operand that is not transposed, which takes its quarters in another order.
    const auto chunk = [&](int f) { return Layout::offset(lane % FRAGMENT, 2 * f + lane / FRAGMENT); };
    const auto key_chunk = [&](int f) {
        return Layout::offset(lane % 8 + lane / FRAGMENT * 8, 2 * f + lane / 8 % 2);
    };

    TileCopier<__half, KEYS, DEPTH, THREADS, WHOLE> next_keys(k, 0, 0), next_values(v, 0, 0);
    const auto copy = [&](int first_key) {
        next_keys.template copy<1>(stage(first_key), 0);
        next_values.template copy<1>(stage(first_key) + TILE_BYTES, 0);
        ptx::commit_copies();
        next_keys.advance(KEYS, 0);
        next_values.advance(KEYS, 0);
    };
    const auto await_copies = [] {
        ptx::wait_for_copies<0>();
        __syncthreads();
    };
    TileCopier<__half, QUERIES, DEPTH, THREADS, WHOLE>(q, top, 0).template copy<1>(queries, 0);
    copy(0);
    await_copies();

    Strip strips[STRIPS];
    const auto for_each_strip = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < STRIPS; ++i) visit(strips[i], i);
    };
    for_each_strip([&](Strip& strip, int i) {
#pragma unroll
        for (int f = 0; f < Strip::ACROSS; ++f)
            strip.q[f] = ptx::load_matrices(queries + (first_strip + i) * FRAGMENT_BYTES + chunk(f));
    });

    const float log2_scale = 1.44269504f / sqrtf(float(q.columns));
    for (int first = 0; first < keys_of_block; first += KEYS) {
        if (first + KEYS < keys_of_block) copy(first + KEYS);
        const uint32_t keys = stage(first), values = keys + TILE_BYTES;
#pragma unroll
        for (int j = 0; j < Strip::KEY_FRAGMENTS; ++j) {
            for_each_strip([&](Strip& strip, int) { strip.scores[j] = {}; });
#pragma unroll
            for (int f = 0; f < Strip::ACROSS; ++f) {
                const Chunk b = ptx::load_matrices(keys + j * FRAGMENT_BYTES + key_chunk(f));
                for_each_strip([&](Strip& strip, int) { Unit::multiply(strip.q[f], b, strip.scores[j]); });
            }
        }

        if (first + KEYS > (causal ? min(k.rows, top + 1) : k.rows)) {
            for_each_strip([&](Strip& strip, int i) {
                Strip::template for_each<Strip::KEY_FRAGMENTS>([&](int j, int s) {
                    const int key = first + j * FRAGMENT + Unit::column(lane, s);
                    if (key >= k.rows || (causal && key > query(i, s))) strip.scores[j][s] = -INFINITY;
                });
            });
        }
        for_each_strip([&](Strip& strip, int) { strip.weigh(log2_scale); });

#pragma unroll
        for (int j = 0; j < Strip::KEY_FRAGMENTS; ++j)
#pragma unroll
            for (int f = 0; f < Strip::ACROSS; ++f) {
                const Chunk b = ptx::load_matrices_transposed(values + j * FRAGMENT_BYTES + chunk(f));
                for_each_strip(
                    [&](Strip& strip, int) { Unit::multiply(strip.weights(j), b, strip.output[f]); });
            }
        await_copies();
    }

    for_each_strip([&](Strip& strip, int i) {
        float inverse[2];
        for (int j = 0; j < 2; ++j)
            inverse[j] = 1 / across_query(strip.total[j], [](float a, float b) { return a + b; });
        Strip::template for_each<Strip::ACROSS>([&](int f, int s) {
            const int row = query(i, s), column = f * FRAGMENT + Unit::column(lane, s);
            if (WHOLE || (row < q.rows && column < q.columns))
                o[size_t(row) * q.columns + column] = __half(strip.output[f][s] * inverse[Strip::which(s)]);
        });
    });
}

// q[heads, s, d], k and v[heads, t, d], o[heads, s, d]. If `causal`, query i sees keys 0 to i.
template <int DEPTH>
__global__ void __launch_bounds__(THREADS)
    pipelined(const __half* q, const __half* k, const __half* v, __half* o, int s, int t, int d, int causal) {
    // The strips of 16 queries whose sums fit in a warp's registers.
    constexpr int STRIPS = 128 / DEPTH;
    const size_t head = blockIdx.y;
    const Matrix<__half> queries{q + head * s * d, s, d, d};
    const Matrix<__half> keys{k + head * t * d, t, d, d}, values{v + head * t * d, t, d, d};
    if (d == DEPTH && t % KEYS == 0 && (blockIdx.x + 1) * WARPS * STRIPS * FRAGMENT <= s) {
        attend<DEPTH, STRIPS, true>(queries, keys, values, o + head * s * d, causal);
    } else {
        attend<DEPTH, STRIPS, false>(queries, keys, values, o + head * s * d, causal);
    }
}
