#include "attention.h"
#include "layer_norm.h"

template <class T>
__device__ void typed(void (*f)(const T*, const T*, const T*, T*, int, bool), const void* a, const void* b,
                      const void* c, void* y, int n, bool bug) {
    f((const T*)a, (const T*)b, (const T*)c, (T*)y, n, bug);
}

__global__ void three_inputs(const void* a, const void* b, const void* c, void* y, int n, int which, bool bug) {
    switch (which) {
    case 0: return typed(eps_in_f16, a, b, c, y, n, bug);
    case 1: return typed(eps_outside_root, a, b, c, y, n, bug);
    case 2: return typed(finite_mask, a, b, c, y, n, bug);
    case 3: return typed(rare_rescale, a, b, c, y, n, bug);
    case 4: return typed(scores_in_f16, a, b, c, y, n, bug);
    }
}
