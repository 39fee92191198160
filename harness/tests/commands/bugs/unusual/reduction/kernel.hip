#include "histogram.h"
#include "max.h"
#include "scan.h"
#include "sum.h"

// A block for each row of x. A row of y has `results` elements.
template <class X, class Y>
__device__ void by_row(void (*f)(const X*, Y*, int, bool), const void* x, void* y, int n, int results, bool bug) {
    f((const X*)x + blockIdx.x * n, (Y*)y + blockIdx.x * results, n, bug);
}

__global__ void reduction(const void* x, void* y, int n, int which, bool bug) {
    switch (which) {
    case 0: return by_row(fixed_point, x, y, n, 1, bug);
    case 1: return by_row(flushed_late, x, y, n, 1, bug);
    case 2: return by_row(compensation_in_f32, x, y, n, 1, bug);
    case 3: return by_row(compares_by_difference, x, y, n, 1, bug);
    case 4: return by_row(compares_in_f32, x, y, n, 1, bug);
    case 5: return by_row(low_half_signed, x, y, n, 1, bug);
    case 6: return by_row(no_winner, x, y, n, 1, bug);
    case 7: return by_row(status_takes_bits, x, y, n, n, bug);
    case 8: return by_row(exclusive_by_difference, x, y, n, n, bug);
    case 9: return idle_lanes_counted((const uint8_t*)x, (int32_t*)y, n, bug);
    case 10: return by_row(nan_dropped, x, y, n, 1, bug);
    }
}
