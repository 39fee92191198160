// Kernels that copy x to y in one block of 128 threads, and need no header and no device library.
#define KERNEL extern "C" __attribute__((global)) void
#define THREAD __builtin_amdgcn_workitem_id_x()
#define DEVICE __attribute__((device))

KERNEL copy(const float* x, float* y) { y[THREAD] = x[THREAD]; }

// The block's size is a hidden argument from version 5 on, and in the dispatch packet before.
KERNEL mirrored(const float* x, float* y) {
    unsigned i = __builtin_amdgcn_workgroup_size_x() - 1 - THREAD;
    y[i] = x[i];
}

KERNEL by_wave64(const float* x, float* y) {
    unsigned i = (THREAD & 64) + __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
    y[THREAD] = x[i];
}

KERNEL through_shared(const float* x, float* y) {
    extern __attribute__((shared)) float held[];
    held[127 - THREAD] = x[127 - THREAD];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    y[THREAD] = held[THREAD];
}

DEVICE float kept[128];
DEVICE float one = 1;
// Its value is a relocation.
DEVICE float* to_kept = kept;
KERNEL keep(const float* x, float*) { to_kept[THREAD] = x[THREAD]; }
KERNEL give(const float*, float* y) { y[THREAD] = kept[THREAD] * one; }

DEVICE __attribute__((noinline)) float marked(float value) {
    asm volatile("s_setprio 0");
    return value;
}
KERNEL calling(const float* x, float* y) { y[THREAD] = marked(x[THREAD]); }

// How long it runs depends on its values.
KERNEL dawdling(const float* x, float* y) {
    for (int turn = 0; turn < int(x[0] * x[0] * 200); turn++) asm volatile("s_nop 0");
    y[THREAD] = x[THREAD];
}

KERNEL hanging(const float*, float*) {
    if (__builtin_amdgcn_readfirstlane(THREAD) == 0)
        for (;;) asm volatile("s_nop 1");
    __builtin_amdgcn_s_barrier();
}

KERNEL trapping(const float*, float*) { __builtin_trap(); }

KERNEL overrunning(const float* x, float* y) { y[THREAD + 1] = x[THREAD]; }
