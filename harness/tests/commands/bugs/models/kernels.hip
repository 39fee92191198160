// The operations of language models. `bug` picks a mistake in each, and 0 picks none. A thread takes one row.

__global__ void rms_norm(const T* x, const T* weight, T* y, int n, int bug) {
    x += threadIdx.x * n, y += threadIdx.x * n;
    float squares = 0;
    for (int i = 0; i < n - (bug == 1); ++i) squares += bug == 2 ? float(T(float(x[i]) * float(x[i]))) : float(x[i]) * float(x[i]);
    const float mean = squares / n;
    const float scale = bug == 3 ? 1 / (sqrtf(mean) + 1e-6f) : rsqrtf(mean + (bug == 4 ? 1e-5f : 1e-6f));
    for (int i = 0; i < n; ++i) y[i] = T(float(T(float(x[i]) * scale)) * float(weight[i]));
}

__global__ void silu(const T* x, T* y, int n, int bug) {
    x += threadIdx.x * 2 * n, y += threadIdx.x * n;
    for (int i = 0; i < n; ++i) {
        const float gate = x[bug == 1 ? n + i : i], up = x[bug == 1 ? i : n + i];
        const float share = bug == 2 ? expf(gate) / (1 + expf(gate)) : 1 / (1 + __expf(-gate));
        y[i] = T(float(T(gate * share)) * up);
    }
}

__global__ void gelu(const T* x, const T* up, T* y, int n, int tanh, int bug) {
    for (int i = threadIdx.x * n; i < (threadIdx.x + 1) * n; ++i) {
        const float v = x[i], inner = 0.7978845608f * (v + (bug == 2 ? 0.0447f : 0.044715f) * v * v * v);
        const float by_exp = (expf(2 * inner) - 1) / (expf(2 * inner) + 1);
        const float odd = tanh == (bug == 1) ? erff(v * 0.70710678f) : bug == 3 ? by_exp : tanhf(inner);
        y[i] = T(0.5f * v * (1 + odd) * float(up[i]));
    }
}

// Each token has two heads.
__global__ void rope(const T* x, const int* positions, T* y, int n, int dims, int interleaved, int bug) {
    x += threadIdx.x * n, y += threadIdx.x * n;
    for (int i = dims; i < n; ++i) y[i] = x[i];
    const float ratio = powf(10000.0f, -2.0f / (bug == 1 ? n : dims));
    for (int pair = 0; pair < dims / 2; ++pair) {
        float angle = positions[bug == 2 ? threadIdx.x % (blockDim.x / 2) : threadIdx.x / 2] * powf(ratio, pair);
        if (bug == 3) angle = float(__half(angle));
        if (bug == 5) angle = (unsigned short)positions[threadIdx.x / 2] * powf(ratio, pair);
        const int i = interleaved != (bug == 4) ? 2 * pair : pair, j = interleaved != (bug == 4) ? i + 1 : i + dims / 2;
        const float a = x[i], b = x[j];
        y[i] = T(a * cosf(angle) - b * sinf(angle));
        y[j] = T(a * sinf(angle) + b * cosf(angle));
    }
}

__global__ void rope_by_tables(T* x, const T* cos, const T* sin, int n, int bug) {
    x += threadIdx.x * n, cos += threadIdx.x * n / 2, sin += threadIdx.x * n / 2;
    for (int i = 0; i < n / 2; ++i) {
        const T a = x[i], b = x[i + n / 2];
        x[i] = a * cos[i] - b * sin[i];
        x[i + n / 2] = (bug == 1 ? x[i] : a) * sin[i] + b * cos[i];
    }
}

// With `last`, it takes the last of equal values.
__global__ void argmax(const T* x, int* index, int n, int last, int bug) {
    x += threadIdx.x * n;
    float best = bug == 1 ? 0.0f : -INFINITY;
    int at = 0;
    for (int i = 0; i < n - (bug == 2); ++i)
        if (float(x[i]) > best || (last && float(x[i]) == best)) best = x[i], at = i;
    index[threadIdx.x] = at;
}

__global__ void top_k(const T* x, T* values, int* indices, int n, int k, int bug) {
    x += threadIdx.x * n, values += threadIdx.x * k, indices += threadIdx.x * k;
    float previous = INFINITY;
    for (int rank = 0, before = n; rank < k; ++rank) {
        int at = -1;
        for (int i = 0; i < n; ++i) {
            const float v = x[i];
            const bool is_left = v < previous || (v == previous && i < before && bug != 1);
            if (is_left && (at < 0 || v >= float(x[at]))) at = i;
        }
        at = max(at, 0), previous = x[at], before = at;
        const int place = bug == 2 ? k - 1 - rank : rank;
        values[place] = x[bug == 3 ? rank : at], indices[place] = at;
    }
}

template <class W, class S>
__global__ void dequant_matmul(const T* a, const W* w, const S* scales, float* c, int k, int group, float zero, int bug) {
    const int n = blockDim.x, groups = (k + group - 1) / group;
    a += blockIdx.x * k, w += threadIdx.x * ((k + 1) / 2), scales += threadIdx.x * groups;
    float sum = 0;
    for (int i = 0; i < k; ++i) {
        const float q = bug == 1 ? wavecheck::u4x2{w[i / 2].bits}[i % 2] : w[i / 2][bug == 2 ? 1 - i % 2 : i % 2];
        const float scale = scales[(bug == 3 ? max(i - 1, 0) : i) / group];
        sum += float(a[i]) * float(T((q - zero) * scale));
        if (bug == 4) sum = float(__half(sum));
    }
    c[blockIdx.x * n + threadIdx.x] = sum;
}

// One dropped term is far less than the rounding of a bf16 result.
__global__ void long_dequant_matmul(const T* a, const wavecheck::u4x2* w, const T* scales, T* c, int bug) {
    float sum = 0;
    for (int i = 0, at = threadIdx.x * 4096; i < 4096 - bug; ++i, ++at)
        sum += float(a[i]) * (w[at / 2][at % 2] - 8.0f) * float(scales[at / 32]);
    c[threadIdx.x] = T(sum);
}

// A block for each of the 4 heads of `q`, which share the 2 of `k` and `v`. Rows have one element.
__global__ void grouped_attention(const T* q, const T* k, const T* v, T* o, int n, int bug) {
    const int shared = bug == 1 ? blockIdx.x % 2 : blockIdx.x / 2, at = blockIdx.x * blockDim.x + threadIdx.x;
    k += shared * n, v += shared * n;
    float top = -INFINITY, total = 0, sum = 0;
    for (int i = 0; i < n; ++i) top = fmaxf(top, float(q[at]) * float(k[i]));
    for (int i = 0; i < n; ++i) {
        const float weight = expf(float(q[at]) * float(k[i]) - top);
        total += weight, sum += weight * float(v[i]);
    }
    o[at] = T(sum / total);
}

// Keeps each value of `x` where `keep` is true, and says which are negative.
__global__ void masked(const int8_t* x, const bool* keep, uint8_t* y, bool* negative, int n, bool all, int bug) {
    const int row = threadIdx.x, bytes = (n + 1) / 2;
    for (int i = 0; i < n + (bug == 1); i += 2) {
        const auto nibble = [&](int j) { return j < n && (all || keep[row * n + j]) ? x[row * bytes + j / 2] >> j % 2 * 4 & 15 : 0; };
        y[row * bytes + i / 2] = bug == 2 ? nibble(i) << 4 | nibble(i + 1) : nibble(i + 1) << 4 | nibble(i);
    }
    for (int i = 0; i < n; ++i) negative[row * n + i] = x[row * bytes + i / 2] >> (i % 2 * 4 + 3) & 1;
}
