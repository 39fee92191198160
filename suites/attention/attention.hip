// o = softmax(q k' / sqrt(d)) v for each head, without storing all the scores. A block takes TILE
// queries through the keys, TILE at a time, and rescales what it has summed whenever a query meets
// a larger score. The grid is tiles of o's columns, by tiles of queries, by heads.
#include "product.h"

constexpr int TILE = 64;
constexpr int SLICES = TILE / DEPTH<T>;
using Keys = Array<float, PER_CHUNK<T>>;

// A TILE x TILE operand in shared memory.
template <class Unit>
using Square = Slice<Unit, TILE>[SLICES];

// One thread's share of a square, on its way there.
template <class Unit, KAlong ALONG>
struct SquareStaging {
    Staging<Unit, TILE, ALONG> slices[SLICES];

    __device__ __forceinline__ SquareStaging(const Matrix<T>& from, int first_line, int first_k) {
#pragma unroll
        for (int i = 0; i < SLICES; ++i) slices[i].fetch(from, first_line, first_k + i * DEPTH<T>);
    }

    __device__ __forceinline__ void store(Square<Unit>& to) const {
#pragma unroll
        for (int i = 0; i < SLICES; ++i) slices[i].store(to[i]);
    }
};

// One query's softmax over the keys seen so far. A thread has a chunk of keys in each slice. Eight
// neighbours have eight queries, which puts their chunks in different banks.
struct RunningSoftmax {
    static constexpr int APART = 8;
    static_assert(TILE * CHUNKS_DEEP == THREADS, "a thread has one query");

    const int query = threadIdx.x / (APART * CHUNKS_DEEP) * APART + threadIdx.x % APART;
    const int first_key = threadIdx.x / APART % CHUNKS_DEEP * PER_CHUNK<T>;
    float largest = -INFINITY;
    float total = 0;

    template <class Combine>
    __device__ static float across_query(float value, Combine combine) {
        for (int distance = APART; distance < APART * CHUNKS_DEEP; distance *= 2)
            value = combine(value, __shfl_xor(value, distance));
        return value;
    }

    // Turns this thread's part of the first `visible` scores into weights, and the rest into zeros.
    // Returns the factor that brings earlier weights to the same scale.
    __device__ __forceinline__ float advance(const float* scores, int visible, Keys (&weights)[SLICES]) {
        const float previous = largest;
#pragma unroll
        for (int slice = 0; slice < SLICES; ++slice) {
            const int first = slice * DEPTH<T> + first_key;
            weights[slice] = *reinterpret_cast<const Keys*>(scores + first);
            for (int i = 0; i < PER_CHUNK<T>; ++i) {
                if (first + i >= visible) weights[slice][i] = -INFINITY;
                largest = fmaxf(largest, weights[slice][i]);
            }
        }
        largest = across_query(largest, [](float a, float b) { return fmaxf(a, b); });
        // While every score so far is masked with -inf, subtracting the largest would give NaN.
        const float shift = largest == -INFINITY ? 0 : largest;

        float added = 0;
#pragma unroll
        for (Keys& chunk : weights)
            for (float& weight : chunk.items) added += weight = __expf(weight - shift);
        const float factor = __expf(previous - shift);
        total = total * factor + across_query(added, [](float a, float b) { return a + b; });
        return factor;
    }
};

// q[heads, s, d], k and v[heads, t, d], o[heads, s, d]. If `causal`, query i sees keys 0 to i.
template <class Unit>
__global__ void __launch_bounds__(THREADS)
    attention(const T* q, const T* k, const T* v, T* o, int s, int t, int d, int causal) {
    // The steps take turns at two squares, which leaves room for another block. Queries that are not
    // widened get a third, and stay there if they fit.
    constexpr int SQUARES = sizeof(typename Unit::Input) == 2 ? 3 : 2;
    __shared__ union {
        Square<Unit> squares[SQUARES];
        Array<float, TILE + PER_CHUNK<float>> scores[TILE];
    } shared;
    static_assert(sizeof(shared.scores) <= 2 * sizeof(Square<Unit>), "the scores spare the third square");
    Square<Unit>& shared_queries = shared.squares[SQUARES - 1];
    Square<Unit>& shared_keys = shared.squares[0];
    Square<Unit>& shared_weights = shared.squares[0];
    Square<Unit>& shared_values = shared.squares[1];
    __shared__ float factors[TILE];

    const float scale = 1 / sqrtf(float(d));
    const size_t head = blockIdx.z;
    const Matrix<T> queries{q + head * s * d, s, d, d};
    const Matrix<T> keys{k + head * t * d, t, d, d}, values{v + head * t * d, t, d, d};
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    RunningSoftmax softmax;
    const int keys_of_block = causal ? min(t, top + TILE) : t;
    const int keys_of_query = causal ? min(t, top + softmax.query + 1) : t;

    Product<Unit, TILE> output;
    for (int first = 0; first < keys_of_block; first += TILE) {
        Product<Unit, TILE> dots;
        for (int depth = 0; depth < d; depth += TILE) {
            if (first == 0 || SQUARES == 2 || d > TILE)
                SquareStaging<Unit, KAlong::Columns>(queries, top, depth).store(shared_queries);
            SquareStaging<Unit, KAlong::Columns>(keys, first, depth).store(shared_keys);
            __syncthreads();
            for (int i = 0; i < SLICES; ++i) dots.multiply(shared_queries[i], shared_keys[i]);
            __syncthreads();
        }
        const SquareStaging<Unit, KAlong::Rows> next_values(values, left, first);
        dots.for_each([&](int row, int key, float dot) { shared.scores[row][key] = dot * scale; });
        __syncthreads();

        Keys weights[SLICES];
        const float factor =
            softmax.advance(&shared.scores[softmax.query][0], keys_of_query - first, weights);
        if (softmax.first_key == 0) factors[softmax.query] = factor;
        __syncthreads();

#pragma unroll
        for (int i = 0; i < SLICES; ++i) shared_weights[i].put(softmax.query, softmax.first_key, weights[i]);
        next_values.store(shared_values);
        output.for_each([&](int row, int, float& sum) { sum *= factors[row]; });
        __syncthreads();
        for (int i = 0; i < SLICES; ++i) output.multiply(shared_weights[i], shared_values[i]);
        __syncthreads();
    }

    if (softmax.first_key == 0) factors[softmax.query] = 1 / softmax.total;
    __syncthreads();
    output.for_each([&](int row, int column, float sum) {
        if (top + row < s && left + column < d)
            o[(head * s + top + row) * d + left + column] = T(sum * factors[row]);
    });
}
