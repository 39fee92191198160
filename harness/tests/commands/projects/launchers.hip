#include <stdexcept>

extern "C" float library_factor();

__global__ void scale(const float* x, float* y, float factor, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = factor * x[i];
}

enum Behaviour { right, short_grid, overrun, status, refused_launch, throws, on_the_cpu };

extern "C" int launch(const float* x, float* y, int behaviour, hipStream_t stream) {
    if (behaviour == status) return 7;
    if (behaviour == throws) throw std::runtime_error("no such size");
    if (behaviour == on_the_cpu) {
        float values[128];
        (void)hipMemcpy(values, x, sizeof values, hipMemcpyDeviceToHost);
        for (float& value : values) value *= 2;
        return hipMemcpy(y, values, sizeof values, hipMemcpyHostToDevice);
    }
    // The second half ignores the stream.
    hipLaunchKernelGGL(scale, 1, behaviour == refused_launch ? 4096 : 64, 0, stream, x, y, library_factor(), 64);
    if (behaviour == refused_launch) return 0;
    scale<<<behaviour == short_grid ? 1 : 3, 32>>>(x + 64, y + 64, library_factor(), behaviour == overrun ? 65 : 64);
    return 0;
}
