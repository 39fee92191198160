#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

enum class Bug { none, diagonal_masked, not_scaled };

// Causal, with a block for each query and a thread for each column.
template <Bug bug> __global__ void attention(const __half* q, const __half* k, const __half* v, __half* o, int d) {
    const int query = blockIdx.x, column = threadIdx.x;
    float largest = -INFINITY, total = 0, sum = 0;
    for (int key = 0; key < query + (bug != Bug::diagonal_masked); ++key) {
        float score = 0;
        for (int i = 0; i < d; ++i) score += __half2float(q[query * d + i]) * __half2float(k[key * d + i]);
        if (bug != Bug::not_scaled) score *= rsqrtf(float(d));
        const float before = largest;
        largest = fmaxf(largest, score);
        const float shrink = expf(before - largest), weight = expf(score - largest);
        total = total * shrink + weight;
        sum = sum * shrink + weight * __half2float(v[key * d + column]);
    }
    o[query * d + column] = __float2half(sum / total);
}
