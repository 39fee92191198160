// Two kernels written as Tensile writes them: no symbol has a size, and labels are symbols too.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"

.macro kernel name
.rodata
.p2align 6
.amdhsa_kernel \name
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 8
    .amdhsa_accum_offset 4
.end_amdhsa_kernel
.text
.p2align 8
.globl \name
.protected \name
.type \name, @function
\name:
.endm

kernel plain
    v_mov_b32 v0, 1
    s_endpgm

kernel matrix
    s_branch label_loop
label_loop:
    v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]
    s_endpgm

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: plain
    .symbol: plain.kd
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer }
      - { .offset: 8, .size: 8, .value_kind: global_buffer }
      - { .offset: 16, .size: 4, .value_kind: by_value }
    .kernarg_segment_size: 20
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 8
  - .name: matrix
    .symbol: matrix.kd
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer }
      - { .offset: 8, .size: 8, .value_kind: global_buffer }
      - { .offset: 16, .size: 4, .value_kind: by_value }
    .kernarg_segment_size: 20
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 8
.end_amdgpu_metadata
