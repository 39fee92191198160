// C[m, n] = A[m, k] B[k, n], all row-major unless B_ALONG says that B is stored transposed.
#include "product.h"

template <class Unit, int TILE, KAlong B_ALONG = KAlong::Rows>
__global__ void __launch_bounds__(THREADS)
    gemm(const typename Unit::Element* a, const typename Unit::Element* b, typename Unit::Sum* c, int m,
         int n, int k) {
    using Operand = Matrix<typename Unit::Element>;
    tiled_product<Unit, TILE, B_ALONG>(
        Operand{a, m, k, k}, B_ALONG == KAlong::Rows ? Operand{b, k, n, n} : Operand{b, n, k, k}, m, n, 0, k,
        [=](int row, int column, typename Unit::Sum sum) { c[size_t(row) * n + column] = sum; });
}
