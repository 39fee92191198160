#include "plant.h"

// A scalar load is waited for with the counter of shared memory, which it used to share.
PLANT(scalar_unwaited, "missing wait", 1, R"(
    s_load_b64 s[20:21], %[arguments], 0
    .if %[bug]
        s_wait_dscnt 0
    .else
        s_wait_kmcnt 0
    .endif
    global_load_b32 v10, %[at], s[20:21]
    s_wait_loadcnt 0
    global_store_b32 %[at], v10, %[y]
)")

// The count of shared accesses is one too high.
PLANT(shared_count, "missing wait", 1, R"(
    global_load_b32 v10, %[at], %[x]
    s_wait_loadcnt 0
    ds_store_b32 %[at], v10
    ds_load_b32 v11, %[at]
    ds_load_b32 v12, %[at]
    .if %[bug]
        s_wait_dscnt 2
    .else
        s_wait_dscnt 1
    .endif
    global_store_b32 %[at], v11, %[y]
    s_wait_dscnt 0
)")

// A store is counted among the loads, as it is on CDNA.
PLANT(store_counted, "missing wait", 1, R"(
    global_load_b32 v10, %[at], %[x]
    global_store_b32 %[at], %[at], %[t]
    .if %[bug]
        s_wait_loadcnt 1
    .else
        s_wait_loadcnt 0
    .endif
    global_store_b32 %[at], v10, %[y]
)")

// A wave signals the barrier, and reads before it waits there.
PLANT(half_barrier, "race on shared memory", 1, R"(
    global_load_b32 v10, %[far], %[x]
    s_wait_loadcnt 0
    ds_store_b32 %[far], v10
    s_wait_dscnt 0
    s_barrier_signal -1
    .if %[bug]
        ds_load_b32 v10, %[at]
        s_wait_dscnt 0
        s_barrier_wait -1
    .else
        s_barrier_wait -1
        ds_load_b32 v10, %[at]
        s_wait_dscnt 0
    .endif
    global_store_b32 %[at], v10, %[y]
)")

// A flag between blocks is set with the scope of one block.
PLANT(narrow_flag, "race on global memory", 2, R"(
    v_mov_b32 v12, 0
    s_cmp_eq_u32 %[block], 0
    s_cbranch_scc0 1f
    global_load_b32 v10, %[at], %[x]
    s_wait_loadcnt 0
    global_store_b32 %[at], v10, %[t]
    global_wb scope:SCOPE_DEV
    s_wait_storecnt 0
    s_barrier_signal -1
    s_barrier_wait -1
    v_mov_b32 v11, 1
    .if %[bug]
        global_store_b32 v12, v11, %[flag] scope:SCOPE_SE
    .else
        global_store_b32 v12, v11, %[flag] scope:SCOPE_DEV
    .endif
    s_branch 2f
1:
    .if %[bug]
        global_load_b32 v11, v12, %[flag] scope:SCOPE_SE
    .else
        global_load_b32 v11, v12, %[flag] scope:SCOPE_DEV
    .endif
    s_wait_loadcnt 0
    v_cmp_eq_u32 vcc_lo, 0, v11
    s_cbranch_vccnz 1b
    .if %[bug]
        global_inv scope:SCOPE_SE
    .else
        global_inv scope:SCOPE_DEV
    .endif
    global_load_b32 v10, %[at], %[t]
    s_wait_loadcnt 0
    global_store_b32 %[at], v10, %[y]
2:
)")

// A flag is set while the data that it announces is in flight.
PLANT(early_flag, "race on global memory", 2, R"(
    v_mov_b32 v12, 0
    s_cmp_eq_u32 %[block], 0
    s_cbranch_scc0 1f
    global_load_b32 v10, %[at], %[x]
    s_wait_loadcnt 0
    global_store_b32 %[at], v10, %[t]
    global_wb scope:SCOPE_DEV
    .if !%[bug]
        s_wait_storecnt 0
    .endif
    s_barrier_signal -1
    s_barrier_wait -1
    v_mov_b32 v11, 1
    global_store_b32 v12, v11, %[flag] scope:SCOPE_DEV
    s_branch 2f
1:
    global_load_b32 v11, v12, %[flag] scope:SCOPE_DEV
    s_wait_loadcnt 0
    v_cmp_eq_u32 vcc_lo, 0, v11
    s_cbranch_vccnz 1b
    global_inv scope:SCOPE_DEV
    global_load_b32 v10, %[at], %[t]
    s_wait_loadcnt 0
    global_store_b32 %[at], v10, %[y]
2:
)")
