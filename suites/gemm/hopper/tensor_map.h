// Hopper's tensor memory accelerator (TMA), which copies a box of a matrix to shared memory by itself.
#pragma once

#include "barrier.h"

// A box is this wide. Its rows arrive with their chunks permuted, as `wgmma` reads them.
constexpr int BOX_BYTES = 128;

// What the accelerator knows of one matrix. A host program would call `cuTensorMapEncodeTiled`.
class alignas(128) TensorMap {
    uint64_t words[16];

public:
    // `data` and `row_bytes` must be multiples of 16. The elements are bytes, which suits every type.
    __device__ void describe(const void* data, int rows, int row_bytes, int box_rows) {
        for (uint64_t& word : words) word = 0;
        asm volatile(
            "tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;"
            "tensormap.replace.tile.rank.global.b1024.b32 [%0], 1;"  // one less than the axes
            "tensormap.replace.tile.global_dim.global.b1024.b32 [%0], 0, %2;"
            "tensormap.replace.tile.global_dim.global.b1024.b32 [%0], 1, %3;"
            "tensormap.replace.tile.global_stride.global.b1024.b64 [%0], 0, %4;"
            "tensormap.replace.tile.box_dim.global.b1024.b32 [%0], 0, %5;"
            "tensormap.replace.tile.box_dim.global.b1024.b32 [%0], 1, %6;"
            "tensormap.replace.tile.element_stride.global.b1024.b32 [%0], 0, 1;"
            "tensormap.replace.tile.element_stride.global.b1024.b32 [%0], 1, 1;"
            "tensormap.replace.tile.swizzle_mode.global.b1024.b32 [%0], 3;"  // over 128 bytes
            "fence.proxy.tensormap::generic.release.gpu;" ::"l"(__cvta_generic_to_global(this)),
            "l"(data), "r"(row_bytes), "r"(rows), "l"(uint64_t(row_bytes)), "r"(BOX_BYTES), "r"(box_rows)
            : "memory");
    }

    // A thread calls this before its first copy, or it may see an older map at this address.
    __device__ void acquire() const {
        asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(this) : "memory");
    }

    // Starts copying the box with this corner, whose bytes count towards `done`. What lies outside
    // the matrix arrives as zeros.
    __device__ void copy(void* to, int row, int byte, const Barrier& done) const {
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
            " [%0], [%1, {%2, %3}], [%4];" ::"r"(ptx::shared_address(to)),
            "l"(this), "r"(byte), "r"(row), "r"(done.address())
            : "memory");
    }
};
