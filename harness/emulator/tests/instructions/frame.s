// A kernel of one wave of 64 for instructions under test. The tests put their cases in place of the word in capitals.
//
// Its buffer starts with the inputs, at 16 bytes a lane and then 16 more. Results start at byte 4096.

.set is_cdna, .amdgcn.gfx_generation_number == 9

// Each case starts from the same registers.
.macro begin_case
  v_mov_b32 v4, 0xdeadbeef
  v_mov_b32 v5, v4
  s_mov_b32 s8, s4
  s_mov_b32 s9, s5
  s_mov_b32 s10, 4096
  .if is_cdna
    s_mov_b32 s11, 0x20000
  .else
    s_mov_b32 s11, 0x31014000
  .endif
.endm

.macro end_case
  s_mov_b64 exec, -1
  global_store_dwordx4 v18, v[4:7], s[4:5]
  v_add3_u32 v18, v18, s6, 0
.endm

.text
.globl test
.p2align 8
.type test,@function
test:
  s_load_dwordx2 s[4:5], s[0:1], 0
  s_movk_i32 s6, 1024
  s_waitcnt 0
  // v0 is the lane, and v3 four times that.
  v_lshlrev_b32 v3, 2, v0
  v_lshlrev_b32 v18, 4, v0
  // Three pairs of inputs, and one more in v1.
  global_load_dwordx4 v[10:13], v18, s[4:5]
  global_load_dwordx2 v[14:15], v18, s[4:5] offset:1024
  global_load_dword v1, v18, s[4:5] offset:1032
  // Sixteen bytes of the lane's own: as an offset in v8, and as an address in v[16:17].
  v_or_b32 v8, 2048, v18
  v_mad_u64_u32 v[16:17], vcc, v8, 1, s[4:5]
  v_or_b32 v18, 4096, v18
  v_mov_b32 v6, 0
  v_mov_b32 v7, 0
  s_waitcnt 0
CASES
  s_endpgm

.macro descriptor extra:vararg
.amdhsa_kernel test
  .amdhsa_next_free_vgpr 256
  .amdhsa_next_free_sgpr 96
  \extra
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 8
  .amdhsa_group_segment_fixed_size 4096
  .amdhsa_private_segment_fixed_size 256
.end_amdhsa_kernel
.endm

.rodata
.p2align 6
.if is_cdna
  descriptor .amdhsa_accum_offset 128
.else
  descriptor
.endif

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: test
    .symbol: test.kd
    .args: [{.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}]
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 4096
    .private_segment_fixed_size: 256
    .wavefront_size: 64
    .sgpr_count: 96
    .vgpr_count: 256
    .max_flat_workgroup_size: 64
...
.end_amdgpu_metadata
