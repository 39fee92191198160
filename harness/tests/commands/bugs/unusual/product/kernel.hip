#include "conv2d.h"
#include "matmul.h"

__global__ void product(const void* a, const void* b, void* c, int n, int k, int which, bool bug) {
    switch (which) {
    case 0: return sign_moved((const int8_t*)a, (const int8_t*)b, (int32_t*)c, n, k, bug);
    case 1: return split_into_f16((const float*)a, (const float*)b, (float*)c, n, k, bug);
    case 2: return narrows_before_alpha((const __half*)a, (const __half*)b, (__half*)c, n, k, bug);
    case 3: return transform_wraps((const int16_t*)a, (const int8_t*)b, (int32_t*)c, n, k, bug);
    case 4: return small_is_zero((const float*)a, (const float*)b, (float*)c, n, k, bug);
    case 5: return zero_beta_reads((const float*)a, (const float*)b, (float*)c, n, k, bug);
    case 6: return masks_by_product((const float*)a, (const float*)b, (float*)c, n, k, bug);
    }
}
