__global__ void plain(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }

__global__ void with_assembly(const float* x, float* y) {
    asm volatile("s_nop 0");
    y[threadIdx.x] = 2 * x[threadIdx.x];
}

__global__ void halves(const float* const* x, float** y) {
    const int half = threadIdx.x / 64, at = threadIdx.x % 64;
    if (!x[2]) y[half][at] = 2 * x[half][at];
}

template <class T> __device__ T doubled(T value) {
#ifdef CHOOSES
    return T(2 * (threadIdx.x < 128 ? value : 0.0f));
#else
    T sum = 0;
    sum += value;
    return sum * 2;
#endif
}

__global__ void narrow(const wavecheck::bf16* x, wavecheck::bf16* y) { y[threadIdx.x] = doubled(x[threadIdx.x]); }
