#include "plant.h"

// A read of shared memory is waited for with the counter of loads.
PLANT(shared_unwaited, "missing wait", 1, R"(
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    ds_write_b32 %[at], v10
    ds_read_b32 v11, %[at]
    .if %[bug]
        s_waitcnt vmcnt(0)
    .else
        s_waitcnt lgkmcnt(0)
    .endif
    global_store_dword %[at], v11, %[y]
)")

// A load straight into shared memory is read back before it has landed.
PLANT(direct_unwaited, "missing wait", 1, R"(
    v_readfirstlane_b32 s20, %[at]
    s_mov_b32 m0, s20
    s_nop 4
    global_load_lds_dword %[at], %[x]
    .if %[bug]
        s_waitcnt lgkmcnt(0)
    .else
        s_waitcnt vmcnt(0)
    .endif
    ds_read_b32 v10, %[at]
    s_waitcnt lgkmcnt(0)
    global_store_dword %[at], v10, %[y]
)")

// A transcendental result is used at once, as gfx90a allows.
PLANT(forwarding, "hazard", 1, R"(
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    v_rcp_f32 v11, 1.0
    .if !%[bug]
        s_nop 0
    .endif
    v_mul_f32 v10, v10, v11
    global_store_dword %[at], v10, %[y]
)")

// A wide store's data is reused after the one wait state that gfx90a needs.
PLANT(wide_store, "hazard", 1, R"(
    v_and_b32 v47, -16, %[at]
    global_load_dwordx4 v[10:13], v47, %[x]
    s_waitcnt vmcnt(0)
    global_store_dwordx4 v47, v[10:13], %[y]
    .if %[bug]
        s_nop 0
    .else
        s_nop 1
    .endif
    v_mov_b32 v12, 0
)")

// An MFMA's result is safe after the loop, and too fresh on the way back into it.
PLANT(mfma_in_loop, "hazard", 1, R"(
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    .irp n, 11, 12, 13, 14, 15
    v_mov_b32 v\n, 0
    .endr
    s_mov_b32 s20, 2
1:
    v_add_f32 v11, 0, v11
    s_nop 1
    v_mfma_f32_4x4x4_16b_f16 v[10:13], v[14:15], v[14:15], v[10:13]
    s_sub_u32 s20, s20, 1
    s_cmp_eq_u32 s20, 0
    .if !%[bug]
        s_nop 1
    .endif
    s_cbranch_scc0 1b
    s_nop 4
    global_store_dword %[at], v10, %[y]
)")

// A flag between blocks is released and acquired only within a block.
PLANT(narrow_flag, "race on global memory", 2, R"(
    v_mov_b32 v12, 0
    s_cmp_eq_u32 %[block], 0
    s_cbranch_scc0 1f
    global_load_dword v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    global_store_dword %[at], v10, %[t]
    .if !%[bug]
        buffer_wbl2 sc1
    .endif
    s_waitcnt vmcnt(0)
    s_barrier
    v_mov_b32 v11, 1
    .if %[bug]
        global_store_dword v12, v11, %[flag] sc0
    .else
        global_store_dword v12, v11, %[flag] sc1
    .endif
    s_branch 2f
1:
    .if %[bug]
        global_load_dword v11, v12, %[flag] sc0
    .else
        global_load_dword v11, v12, %[flag] sc1
    .endif
    s_waitcnt vmcnt(0)
    v_cmp_eq_u32 vcc, 0, v11
    s_cbranch_vccnz 1b
    .if !%[bug]
        buffer_inv sc1
    .endif
    global_load_dword v10, %[at], %[t]
    s_waitcnt vmcnt(0)
    global_store_dword %[at], v10, %[y]
2:
)")
