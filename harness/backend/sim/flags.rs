//! What the host compiler is told.

/// The two builds of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// Optimised. Its lanes run one after another between the points where they meet.
    Quick,
    /// In source order, with line numbers and a hook in every basic block, so that lanes can keep in step.
    Lockstep,
}

/// For kernels and the runtime alike. The runtime walks frame pointers to learn where a lane is.
const COMMON: &str = "-w -fPIC -fsigned-char -fvisibility=hidden -fno-omit-frame-pointer \
    -fno-optimize-sibling-calls -fno-stack-protector -fno-math-errno -U_FORTIFY_SOURCE";

/// Uninitialised local variables get a pattern. They would often be zero otherwise, which hides the bug.
const KERNEL: &str = "-fsanitize=thread -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-plt -fwrapv \
    -fno-asynchronous-unwind-tables -ffp-contract=fast -fno-builtin-printf -ftls-model=local-dynamic \
    -fno-strict-aliasing -fno-delete-null-pointer-checks -ftrivial-auto-var-init=pattern";

/// Links without the default libraries, which would bring in the sanitizer's own runtime.
const LINKER: &str = "-w -shared -nodefaultlibs -lm -lgcc \
    -Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=printf,--wrap=abort,--wrap=__assert_fail";

const GCC: &str = "--param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0 -fno-gnu-unique \
    -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -fno-thread-jumps -flax-vector-conversions";

const CLANG: &str = "-mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-read-before-write \
    -fno-sanitize-thread-func-entry-exit -fconvergent-functions -fno-vectorize -fno-slp-vectorize -fno-unroll-loops";

/// clang's thread sanitizer passes over accesses wider than 16 bytes, and its address sanitizer does not.
const CLANG_WIDE_ACCESSES: &str = "-Xclang -fsanitize=kernel-address -Xclang -fsanitize-recover=kernel-address \
    -mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-stack=0 -mllvm -asan-globals=0 \
    -mllvm -asan-opt-same-temp=0 -mllvm -asan-opt-globals=0 -mllvm -asan-instrument-atomics=0";

fn words(parts: &[&'static str]) -> Vec<&'static str> {
    parts.iter().chain([&COMMON, &instruction_set()]).flat_map(|part| part.split_whitespace()).collect()
}

/// Fused multiply-add as a GPU has it, and half conversions in hardware.
fn instruction_set() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c")
    {
        return "-mavx2 -mfma -mf16c -fcf-protection=none";
    }
    if cfg!(target_arch = "x86_64") { "-fcf-protection=none" } else { "" }
}

pub fn runtime() -> Vec<&'static str> {
    words(&["-std=c++17 -O2 -shared -fno-exceptions -fno-semantic-interposition -Wl,-z,nodelete,-Bsymbolic"])
}

pub fn linker() -> Vec<&'static str> {
    LINKER.split_whitespace().collect()
}

pub fn preprocessor() -> Vec<&'static str> {
    words(&["-std=c++17 -E -x c++ -fno-exceptions -fno-rtti"])
}

pub fn kernel(build: Build, is_clang: bool, has_vectors: bool) -> Vec<&'static str> {
    let level = match (build, is_clang) {
        // The linker drops the kernels that are never launched, and with them what the simulator would refuse.
        (Build::Quick, _) => "-O1 -ffunction-sections -Wl,--gc-sections",
        (Build::Lockstep, true) => "-O0 -gdwarf-4 -g1 -fsanitize-coverage=bb,no-prune,trace-pc",
        // The least optimisation at which g++ inlines, which its hooks need: see `__global__`.
        (Build::Lockstep, false) => {
            "-Og -gdwarf-4 -g1 -fsanitize-coverage=trace-pc -fno-reorder-blocks -fstack-reuse=none"
        }
    };
    let wide = if is_clang && has_vectors { CLANG_WIDE_ACCESSES } else { "" };
    words(&["-std=c++17", level, KERNEL, if is_clang { CLANG } else { GCC }, wide])
}

/// On a GPU each operation on `_Float16` rounds, while an expression of `__bf16` is kept in float. The
/// common flag would round both, and the other needs clang 16, as `__bf16` does.
pub fn half_rounding(has_bf16: bool) -> &'static [&'static str] {
    if has_bf16 { &["-Xclang", "-ffloat16-excess-precision=none"] } else { &["-fexcess-precision=16"] }
}
