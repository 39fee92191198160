#include "plant.h"

// A delay is only a hint, and does not make a transcendental result ready.
PLANT(transcendental, "hazard", 1, R"(
    global_load_b32 v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    v_rcp_f32 v11, 1.0
    .if %[bug]
        s_delay_alu instid0(TRANS32_DEP_1)
    .else
        s_waitcnt_depctr 0xfff
    .endif
    v_mul_f32 v10, v10, v11
    global_store_b32 %[at], v10, %[y]
)")

// One WMMA's result is the next one's A.
PLANT(wmma_chain, "hazard", 1, R"(
    global_load_b32 v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    .irp n, 16, 17, 18, 19, 20, 21, 22, 23
    v_mov_b32 v\n, 0
    .endr
    v_wmma_f32_16x16x16_f16 v[24:31], v[16:23], v[16:23], v[16:23]
    .if %[bug]
        s_nop 0
    .else
        v_nop
    .endif
    v_wmma_f32_16x16x16_f16 v[32:39], v[24:31], v[16:23], v[16:23]
    v_add_f32 v10, v10, v32
    global_store_b32 %[at], v10, %[y]
)")

// `v_nop` does not keep `v_cmpx` and `v_permlane` apart.
PLANT(permlane, "hazard", 1, R"(
    global_load_b32 v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    s_mov_b32 s20, 0x76543210
    s_mov_b32 s21, 0xfedcba98
    v_cmpx_gt_u32 512, %[at]
    .if %[bug]
        v_nop
    .else
        v_mov_b32 v10, v10
    .endif
    v_permlane16_b32 v10, v10, s20, s21
    global_store_b32 %[at], v10, %[y]
)")

// Both halves of a float are loaded into the low half of its register.
PLANT(one_half, "unwritten", 1, R"(
    global_load_d16_b16 v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    .if %[bug]
        global_load_d16_b16 v10, %[at], %[x] offset:2
    .else
        global_load_d16_hi_b16 v10, %[at], %[x] offset:2
    .endif
    s_waitcnt vmcnt(0)
    global_store_b32 %[at], v10, %[y]
)")

// An offset leaves the shared memory that was asked for.
PLANT(shared_overrun, "out of bounds", 1, R"(
    global_load_b32 v10, %[at], %[x]
    s_waitcnt vmcnt(0)
    .if %[bug]
        ds_store_b32 %[at], v10 offset:4
        ds_load_b32 v10, %[at] offset:4
    .else
        ds_store_b32 %[at], v10
        ds_load_b32 v10, %[at]
    .endif
    s_waitcnt lgkmcnt(0)
    global_store_b32 %[at], v10, %[y]
)")

// Shared memory is filled again while other waves still read it.
PLANT(early_reuse, "race on shared memory", 1, R"(
    global_load_b32 v11, %[far], %[x]
    s_waitcnt vmcnt(0)
    ds_store_b32 %[far], v11
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_load_b32 v10, %[at]
    s_waitcnt lgkmcnt(0)
    .if !%[bug]
        s_barrier
    .endif
    ds_store_b32 %[far], %[at]
    global_store_b32 %[at], v10, %[y]
)")
