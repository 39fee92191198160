#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

enum class Bug { none, no_guard, no_tail, input_as_temporary, alpha_in_f16, product_in_f32 };

// Four elements a thread.
template <Bug bug> __global__ void axpy(T* x, T* y, T alpha, int n) {
    const int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (first >= n || (bug == Bug::no_tail && first + 4 > n)) return;
    if (bug == Bug::alpha_in_f16) alpha = __half2float(__float2half(float(alpha)));
    for (int i = first; i < first + 4; ++i) {
        if (i >= n) {
            if (bug == Bug::no_guard) y[i] = 0;
            continue;
        }
        const T product = bug == Bug::product_in_f32 ? T(float(alpha * x[i])) : alpha * x[i];
        if (bug == Bug::input_as_temporary) x[i] = product;
        y[i] += product;
    }
}
