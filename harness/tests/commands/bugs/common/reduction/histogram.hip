#include <hip/hip_runtime.h>

enum class Bug { none, not_atomic, counter_wraps };

// Each block is one thread, which counts its share of two bins privately.
template <Bug bug> __global__ void histogram(const uint8_t* x, int* counts, int n) {
    int own[2] = {};
    for (int i = blockIdx.x; i < n; i += gridDim.x) ++own[x[i]];
    for (int bin = 0; bin < 2; ++bin) {
        const int count = bug == Bug::counter_wraps ? uint8_t(own[bin]) : own[bin];
        if (bug == Bug::not_atomic) counts[bin] += count;
        else atomicAdd(&counts[bin], count);
    }
}
