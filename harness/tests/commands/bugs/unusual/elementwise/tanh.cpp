#include <cmath>

extern "C" void reference(const double* x, double* y, int n, int, int) {
    for (int i = 0; i < n; ++i) y[i] = std::tanh(x[i]);
}
