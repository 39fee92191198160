// Makes two kernels that copy 128 floats from x to y: NAME_bad, in which `.if %[bug]` holds, and NAME_ok.
// The test reads `diagnosis` and `blocks` from the line that starts with PLANT.
//
// `at` is the byte offset of a thread's own float, and `far` that of one in another wave.
// There are 512 bytes of shared memory, 128 spare floats in `t`, and a `flag` that starts at zero.
// The code may use s20 to s23 and v10 to v47: the compiler has nothing live there.
#define PLANT(name, diagnosis, blocks, code) TWIN(name##_bad, 1, code) TWIN(name##_ok, 0, code)

#define TWIN(name, is_bad, code)                                                                       \
    extern "C" __attribute__((global)) void name(const float* x, float* y, float* t, unsigned* flag) { \
        unsigned at = 4 * __builtin_amdgcn_workitem_id_x();                                            \
        asm volatile(code                                                                              \
                     :                                                                                 \
                     : [x] "s"(x), [y] "s"(y), [t] "s"(t), [flag] "s"(flag), [at] "v"(at),             \
                       [far] "v"(508 - at), [block] "s"(__builtin_amdgcn_workgroup_id_x()),            \
                       [arguments] "s"(__builtin_amdgcn_kernarg_segment_ptr()), [bug] "n"(is_bad)      \
                     : "memory", "vcc", "s20", "s21", "s22", "s23", "v10", "v11", "v12", "v13", "v47"); \
    }
