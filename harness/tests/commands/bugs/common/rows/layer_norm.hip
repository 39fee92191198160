#include <hip/hip_runtime.h>

enum class Bug { none, eps_tenfold, sample_variance, variance_cancels };

// A thread for each row.
template <Bug bug> __global__ void layer_norm(const T* x, const T* gamma, const T* beta, T* y, int n) {
    x += threadIdx.x * n, y += threadIdx.x * n;
    float mean = 0, squares = 0;
    for (int i = 0; i < n; ++i) mean += float(x[i]);
    mean /= n;
    const float centre = bug == Bug::variance_cancels ? 0 : mean;
    for (int i = 0; i < n; ++i) squares += (float(x[i]) - centre) * (float(x[i]) - centre);
    float variance = squares / (bug == Bug::sample_variance ? n - 1 : n);
    if (bug == Bug::variance_cancels) variance -= mean * mean;
    const float scale = rsqrtf(variance + (bug == Bug::eps_tenfold ? 1e-4f : 1e-5f));
    for (int i = 0; i < n; ++i) y[i] = T((float(x[i]) - mean) * scale * float(gamma[i]) + float(beta[i]));
}
