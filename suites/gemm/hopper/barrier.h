// A barrier in shared memory, on which some threads wait for others and for copies.
#pragma once

#include "../units/ptx.h"

// It works in rounds. A round ends once all its arrivals and all the bytes that they announced are in.
class Barrier {
    uint64_t state;

public:
    __device__ uint32_t address() const { return ptx::shared_address(&state); }

    // The block must synchronise before it uses the barrier.
    __device__ void start(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }

    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
    }

    __device__ void arrive_and_announce(uint32_t bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                     : "memory");
    }

    // Waits for the end of this round, counted from 0. Round -1 is over from the start.
    __device__ void wait(int round) const {
        for (uint32_t over = 0; !over;)
            asm volatile(
                "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; "
                "}"
                : "=r"(over)
                : "r"(address()), "r"(round & 1)
                : "memory");
    }
};
