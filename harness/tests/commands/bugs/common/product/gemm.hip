#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

enum class Bug {
    none,
    f16_accumulator,
    one_percent,
    rounded_partials,
    tf32_inputs,
    tenth_of_a_percent,
    k_tail_dropped,
    last_rows_skipped,
    one_tile_stale,
    beta_ignored,
    b_of_first_batch,
};

constexpr int SLICE = 16;

template <Bug bug> __device__ float load(In value) {
    const uint32_t kept = bug == Bug::tf32_inputs ? 0xffffe000 : 0xffffffff;
    return __uint_as_float(__float_as_uint(float(value)) & kept);
}

// A thread for each element, which sums k in slices.
template <Bug bug>
__global__ void gemm(const In* a, const In* b, Out* c, float alpha, float beta, int m, int n, int k) {
    const int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= (bug == Bug::last_rows_skipped ? m - m % 4 : m) || column >= n) return;
    a += blockIdx.z * m * k;
    b += bug == Bug::b_of_first_batch ? 0 : blockIdx.z * k * n;
    c += blockIdx.z * m * n;

    const bool stale = bug == Bug::one_tile_stale && blockIdx.x == 1 && blockIdx.y == 1 && blockIdx.z == 0;
    float sum = 0;
    for (int start = 0; start < (bug == Bug::k_tail_dropped ? k - k % SLICE : k); start += SLICE) {
        float partial = 0;
        for (int i = start; i < min(k, start + SLICE); ++i)
            partial += load<bug>(a[row * k + (stale ? i % SLICE : i)]) * load<bug>(b[i * n + column]);
        sum += bug == Bug::rounded_partials ? float(Out(partial)) : partial;
        if (bug == Bug::f16_accumulator) sum = __half2float(__float2half(sum));
    }
    if (bug == Bug::tenth_of_a_percent) sum *= 1.001f;
    if (bug == Bug::one_percent) sum *= 1.01f;
    Out& result = c[row * n + column];
    result = Out(alpha * sum + (bug == Bug::beta_ignored ? 0 : beta * float(result)));
}
