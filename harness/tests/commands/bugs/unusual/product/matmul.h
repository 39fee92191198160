// Matrix products in one block, with a thread for each element of c.

// For a dot product of unsigned by signed bytes, a's sign moves to b. A byte cannot hold -(-128).
__device__ void sign_moved(const int8_t* a, const int8_t* b, int32_t* c, int n, int k, bool bug) {
    const int row = threadIdx.y, column = threadIdx.x;
    int32_t sum = 0;
    for (int i = 0; i < k; ++i) {
        const int left = a[row * k + i], right = left < 0 ? -b[i * n + column] : b[i * n + column];
        sum += uint8_t(abs(left)) * (bug ? int8_t(right) : right);
    }
    c[row * n + column] = sum;
}

// The leading 11 bits of a value, and the rest. Two f16 have nearly the precision of an f32, but not its range.
__device__ float2 split(float value, bool in_f16) {
    const float high = __uint_as_float(__float_as_uint(value) & 0xffffe000);
    if (!in_f16) return make_float2(high, value - high);
    const float stored = __half2float(__float2half(high));
    return make_float2(stored, __half2float(__float2half(value - stored)));
}

// Tiles of 8 x 8 pass through shared memory. m and n are 8, and k is a multiple of it.
__device__ void split_into_f16(const float* a, const float* b, float* c, int n, int k, bool bug) {
    __shared__ float of_a[8][8], of_b[8][8];
    const int row = threadIdx.y, column = threadIdx.x;
    float sum = 0, correction = 0;
    for (int start = 0; start < k; start += 8) {
        of_a[row][column] = a[row * k + start + column];
        of_b[row][column] = b[(start + row) * n + column];
        __syncthreads();
        for (int i = 0; i < 8; ++i) {
            const float2 left = split(of_a[row][i], bug), right = split(of_b[i][column], bug);
            sum += left.x * right.x;
            correction += left.x * right.y + left.y * right.x + left.y * right.y;
        }
        __syncthreads();
    }
    c[row * n + column] = sum + correction;
}

// alpha is 1/8. Even and odd terms have a sum each.
__device__ void narrows_before_alpha(const __half* a, const __half* b, __half* c, int n, int k, bool bug) {
    const int row = threadIdx.y, column = threadIdx.x;
    float sums[2] = {};
    for (int i = 0; i < k; ++i)
        sums[i % 2] = fmaf(__half2float(a[row * k + i]), __half2float(b[i * n + column]), sums[i % 2]);
    const float sum = sums[0] + sums[1];
    c[row * n + column] = __float2half(0.125f * (bug ? __half2float(__float2half(sum)) : sum));
}

// With a beta of 0, c may hold anything.
__device__ void zero_beta_reads(const float* a, const float* b, float* c, int n, int k, bool bug) {
    const int row = threadIdx.y, column = threadIdx.x;
    const float beta = 0;
    float sum = 0;
    for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = bug || beta != 0 ? sum + beta * c[row * n + column] : sum;
}
