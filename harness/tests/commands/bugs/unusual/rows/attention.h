// Attention over n keys, with a block for each query and a thread for each of D columns.

constexpr int D = 16;
constexpr float SCALE = 0.25f;

template <class T> __device__ float query_dot(const T* q, const T* k, int key) {
    float sum = 0;
    for (int i = 0; i < D; ++i) sum += float(q[blockIdx.x * D + i]) * float(k[key * D + i]);
    return sum;
}

// Causal, in two passes. The mask is added to the scores.
__device__ void finite_mask(const float* q, const float* k, const float* v, float* o, int n, bool bug) {
    const float hidden = bug ? -1e4f : -INFINITY;
    const auto score = [=](int key) { return query_dot(q, k, key) * SCALE + (key > blockIdx.x ? hidden : 0); };
    float largest = -INFINITY, total = 0, sum = 0;
    for (int key = 0; key < n; ++key) largest = fmaxf(largest, score(key));
    for (int key = 0; key < n; ++key) {
        const float weight = expf(score(key) - largest);
        total += weight;
        sum += weight * v[key * D + threadIdx.x];
    }
    o[blockIdx.x * D + threadIdx.x] = sum / total;
}

// Online, in powers of two. It rescales only when a score is far above the one that it subtracts.
__device__ void rare_rescale(const __half* q, const __half* k, const __half* v, __half* o, int n, bool bug) {
    float subtracted = -INFINITY, total = 0, sum = 0;
    for (int key = 0; key < n; ++key) {
        const float score = query_dot(q, k, key) * (SCALE * 1.44269504f);
        if (score == -INFINITY) continue;
        if (score > subtracted + 8) {
            const float shrink = exp2f(subtracted - score);
            total *= shrink;
            if (!bug) sum *= shrink;
            subtracted = score;
        }
        const float weight = exp2f(score - subtracted);
        total += weight;
        sum += weight * float(v[key * D + threadIdx.x]);
    }
    o[blockIdx.x * D + threadIdx.x] = __float2half(sum / total);
}

// Online, with the weights rounded to f16 as for a matrix unit.
__device__ void scores_in_f16(const __half* q, const __half* k, const __half* v, __half* o, int n, bool bug) {
    float largest = -INFINITY, total = 0, sum = 0;
    for (int key = 0; key < n; ++key) {
        const float dot = query_dot(q, k, key), before = largest;
        if (dot == -INFINITY) continue;
        const float score = (bug ? __half2float(__float2half(dot)) : dot) * SCALE;
        largest = fmaxf(largest, score);
        const float shrink = __expf(before - largest), weight = __expf(score - largest);
        total = total * shrink + weight;
        sum = sum * shrink + __half2float(__float2half(weight)) * float(v[key * D + threadIdx.x]);
    }
    o[blockIdx.x * D + threadIdx.x] = __float2half(sum / total);
}
