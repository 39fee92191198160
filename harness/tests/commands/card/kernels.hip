// Kernels for wavecheck's own HIP path to meet on the virtual card.
#include <hip/hip_runtime.h>

extern "C" __global__ void axpy(float alpha, const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += alpha * x[i];
}

extern "C" __global__ void wrong(float, const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += x[i];
}

extern "C" __global__ void faults(float alpha, const float*, float* y, int) { y[1ll << 40] = alpha; }

extern "C" __global__ void hangs(float, const float*, float* y, int n) {
    unsigned odd = n | 1;
    while (odd) {
        odd *= odd + 2;
        asm volatile("");
    }
    *y = odd;
}

extern "C" __global__ void two_rows(float alpha, const float* x, float* y, int n, int pitch) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += alpha * x[i], y[pitch + i] += alpha * x[pitch + i];
}

namespace library {

template <class T> struct Span {
    const T* values;
    int count;
};

template <class T> __global__ void total(Span<T> x, T* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < x.count) atomicAdd(y, x.values[i]);
}

}  // namespace library
