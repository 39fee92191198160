// The frame of a kernel whose code is only read.
.text
.p2align 8
.globl NAME
NAME:
CODE
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel NAME
.amdhsa_next_free_vgpr 64
.amdhsa_next_free_sgpr 32
ACCUMULATORS
.end_amdhsa_kernel
