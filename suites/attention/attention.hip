// o = softmax(q k' / sqrt(d)) v for each head, without storing all the scores. A block takes TILE
// queries through the keys, TILE at a time, and rescales what it has summed whenever a query meets
// a larger score. The grid is tiles of o's columns, by tiles of queries, by heads.
#include "product.h"

constexpr int TILE = 64;
constexpr int THREADS_PER_QUERY = THREADS / TILE;

// Over the threads that share a query, which are neighbours in one wave.
template <class Combine>
__device__ inline float across_query(float value, Combine combine) {
    for (int distance = 1; distance < THREADS_PER_QUERY; distance *= 2)
        value = combine(value, __shfl_xor(value, distance));
    return value;
}

// One query's softmax over the keys seen so far.
struct RunningSoftmax {
    float largest = -INFINITY;
    float total = 0;

    // Turns the first `visible` scores into weights and the rest into zeros. Returns the factor
    // that brings earlier weights to the same scale.
    __device__ float advance(const float* scores, int visible, T* weights) {
        const int first = threadIdx.x % THREADS_PER_QUERY;
        const float previous = largest;
        for (int key = first; key < TILE; key += THREADS_PER_QUERY)
            if (key < visible) largest = fmaxf(largest, scores[key]);
        largest = across_query(largest, [](float a, float b) { return fmaxf(a, b); });
        // While every score so far is masked with -inf, subtracting the largest would give NaN.
        const float shift = largest == -INFINITY ? 0 : largest;

        float added = 0;
        for (int key = first; key < TILE; key += THREADS_PER_QUERY) {
            const float weight = key < visible ? expf(scores[key] - shift) : 0;
            weights[key] = T(weight);
            added += weight;
        }
        const float factor = expf(previous - shift);
        total = total * factor + across_query(added, [](float a, float b) { return a + b; });
        return factor;
    }
};

// q[heads, s, d], k and v[heads, t, d], o[heads, s, d]. If `causal`, query i sees keys 0 to i.
template <class Unit>
__global__ void __launch_bounds__(THREADS)
    attention(const T* q, const T* k, const T* v, T* o, int s, int t, int d, int causal) {
    // Padded so that the queries of one wave start in different banks.
    constexpr int WEIGHT_PITCH = TILE + PER_CHUNK<T>;
    __shared__ float scores[TILE][TILE + THREADS_PER_QUERY];
    __shared__ Array<T, WEIGHT_PITCH> weights[TILE];
    __shared__ float factors[TILE];

    const float scale = 1 / sqrtf(float(d));
    const size_t head = blockIdx.z;
    const Matrix<T> queries{q + head * s * d, s, d, d};
    const Matrix<T> keys{k + head * t * d, t, d, d};
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    const int query = threadIdx.x / THREADS_PER_QUERY;
    const bool leads_query = threadIdx.x % THREADS_PER_QUERY == 0;
    const int keys_of_block = causal ? min(t, top + TILE) : t;
    const int keys_of_query = causal ? min(t, top + query + 1) : t;

    RunningSoftmax softmax;
    Product<Unit, TILE> output;
    for (int first = 0; first < keys_of_block; first += TILE) {
        Product<Unit, TILE> dots;
        dots.template add<KAlong::Columns>(queries, keys, top, first, 0, d);
        dots.for_each([&](int row, int key, float dot) { scores[row][key] = dot * scale; });
        __syncthreads();

        const float factor = softmax.advance(scores[query], keys_of_query - first, &weights[query][0]);
        if (leads_query) factors[query] = factor;
        __syncthreads();

        const Matrix<T> tile_weights{&weights[0][0], TILE, TILE, WEIGHT_PITCH};
        const Matrix<T> values{v + (head * t + first) * d, t - first, d, d};
        output.for_each([&](int row, int, float& sum) { sum *= factors[row]; });
        output.template add<KAlong::Rows>(tile_weights, values, 0, left, 0, min(TILE, t - first));
    }

    if (leads_query) factors[query] = 1 / softmax.total;
    __syncthreads();
    output.for_each([&](int row, int column, float sum) {
        if (top + row < s && left + column < d)
            o[(head * s + top + row) * d + left + column] = T(sum * factors[row]);
    });
}
