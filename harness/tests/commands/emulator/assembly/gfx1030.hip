#include "plant.h"

// Stores have a counter of their own here, and a barrier does not wait for it.
PLANT(store_unwaited, "missing wait", 1, R"(
    global_load_dword v10, %[far], %[x]
    s_waitcnt vmcnt(0)
    global_store_dword %[far], v10, %[t]
    .if %[bug]
        s_waitcnt vmcnt(0)
    .else
        s_waitcnt_vscnt null, 0
    .endif
    s_barrier
    buffer_gl0_inv
    global_load_dword v10, %[at], %[t]
    s_waitcnt vmcnt(0)
    global_store_dword %[at], v10, %[y]
)")

// A write to shared memory is still in flight at the barrier.
PLANT(write_unwaited, "missing wait", 1, R"(
    global_load_dword v10, %[far], %[x]
    s_waitcnt vmcnt(0)
    ds_write_b32 %[far], v10
    .if !%[bug]
        s_waitcnt lgkmcnt(0)
    .endif
    s_barrier
    ds_read_b32 v10, %[at]
    s_waitcnt lgkmcnt(0)
    global_store_dword %[at], v10, %[y]
)")

// A register is reused while a prefetch into it is in flight.
PLANT(late_prefetch, "missing wait", 1, R"(
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    global_load_dword v11, %[far], %[x]
    .if !%[bug]
        s_waitcnt vmcnt(0)
    .endif
    v_mov_b32 v11, v10
    global_store_dword %[at], v11, %[y]
)")

// Each thread stores two floats, and the last goes past the end.
PLANT(overrun, "out of bounds", 1, R"(
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    v_mov_b32 v11, v10
    .if %[bug]
        global_store_dwordx2 %[at], v[10:11], %[t]
    .else
        global_store_dword %[at], v10, %[t]
    .endif
    global_store_dword %[at], v10, %[y]
)")

// An accumulator is never cleared.
PLANT(dirty_sum, "unwritten", 1, R"(
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    .if !%[bug]
        v_mov_b32 v11, 0
    .endif
    v_fmac_f32 v11, 1.0, v10
    global_store_dword %[at], v11, %[y]
)")

// The high half of an address is never set.
PLANT(half_address, "unwritten", 1, R"(
    s_mov_b64 s[20:21], %[x]
    v_add_co_u32 v12, vcc_lo, s20, %[at]
    .if !%[bug]
        v_add_co_ci_u32 v13, vcc_lo, s21, 0, vcc_lo
    .endif
    global_load_dword v10, v[12:13], off
    s_waitcnt vmcnt(0)
    global_store_dword %[at], v10, %[y]
)")
