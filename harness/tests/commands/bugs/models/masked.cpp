#include <cstdint>

extern "C" void masked(const int8_t* x, const bool* keep, int8_t* y, bool* negative, int32_t n, bool all, int32_t) {
    for (int i = 0; i < 3 * n; ++i) y[i] = all || keep[i] ? x[i] : 0, negative[i] = x[i] < 0;
}
