// Calls a maths function, so that building it needs the device libraries too.
extern "C" __global__ void square_root(float* x) { *x = sqrtf(sinf(*x)); }
