#include "plant.h"

// A load is waited for with the counter of shared memory.
PLANT(load_unwaited, "missing wait", 1, R"(
    global_load_dword v10, %[at], %[x]
    .if %[bug]
        s_waitcnt lgkmcnt(0)
    .else
        s_waitcnt vmcnt(0)
    .endif
    global_store_dword %[at], v10, %[y]
)")

// The count lets the load that is needed stay in flight.
PLANT(load_count, "missing wait", 1, R"(
    global_load_dword v11, %[far], %[x]
    global_load_dword v10, %[at], %[x]
    global_load_dword v12, %[far], %[x]
    .if %[bug]
        s_waitcnt vmcnt(2)
    .else
        s_waitcnt vmcnt(1)
    .endif
    global_store_dword %[at], v10, %[y]
    s_waitcnt vmcnt(0)
)")

// Scalar loads return in any order, so a count of one proves nothing.
PLANT(scalar_order, "missing wait", 1, R"(
    s_load_dwordx2 s[20:21], %[arguments], 0
    s_load_dwordx2 s[22:23], %[arguments], 8
    .if %[bug]
        s_waitcnt lgkmcnt(1)
    .else
        s_waitcnt lgkmcnt(0)
    .endif
    global_load_dword v10, %[at], s[20:21]
    s_waitcnt vmcnt(0) lgkmcnt(0)
    global_store_dword %[at], v10, s[22:23]
)")

// DPP is one wait state short.
PLANT(dpp, "hazard", 1, R"(
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    v_mov_b32 v11, v10
    .if %[bug]
        s_nop 0
    .else
        s_nop 1
    .endif
    v_mov_b32 v10, v11 quad_perm:[0,1,2,3]
    global_store_dword %[at], v10, %[y]
)")

// An address comes from `v_readfirstlane`, and is used at once.
PLANT(uniform_base, "hazard", 1, R"(
    v_pk_mov_b32 v[12:13], %[x], %[x] op_sel:[0,1]
    v_readfirstlane_b32 s20, v12
    v_readfirstlane_b32 s21, v13
    .if !%[bug]
        s_nop 4
    .endif
    global_load_dword v10, %[at], s[20:21]
    s_waitcnt vmcnt(0)
    global_store_dword %[at], v10, %[y]
)")

// The carry into the high half of an address is dropped.
PLANT(lost_carry, "out of bounds", 1, R"(
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    v_pk_mov_b32 v[12:13], %[y], %[y] op_sel:[0,1]
    v_add_co_u32 v12, vcc, v12, %[at]
    .if !%[bug]
        v_addc_co_u32 v13, vcc, 0, v13, vcc
    .endif
    global_store_dword v[12:13], v10, off
)")

// Shared memory is handed over with no barrier.
PLANT(no_barrier, "race on shared memory", 1, R"(
    global_load_dword v10, %[far], %[x]
    s_waitcnt vmcnt(0)
    ds_write_b32 %[far], v10
    s_waitcnt lgkmcnt(0)
    .if !%[bug]
        s_barrier
    .endif
    ds_read_b32 v10, %[at]
    s_waitcnt lgkmcnt(0)
    global_store_dword %[at], v10, %[y]
)")

// The reader of a flag does not drop its own cache before it reads the data.
PLANT(stale_cache, "race on global memory", 2, R"(
    v_mov_b32 v12, 0
    s_cmp_eq_u32 %[block], 0
    s_cbranch_scc0 1f
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    global_store_dword %[at], v10, %[t]
    s_waitcnt vmcnt(0)
    s_barrier
    v_mov_b32 v11, 1
    global_atomic_or v12, v11, %[flag]
    s_branch 2f
1:
    global_load_dword v11, v12, %[flag] glc
    s_waitcnt vmcnt(0)
    v_cmp_eq_u32 vcc, 0, v11
    s_cbranch_vccnz 1b
    .if !%[bug]
        buffer_wbinvl1_vol
    .endif
    global_load_dword v10, %[at], %[t]
    s_waitcnt vmcnt(0)
    global_store_dword %[at], v10, %[y]
2:
)")
