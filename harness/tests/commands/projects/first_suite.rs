//! `wavecheck init --from`.

use super::project::{assert_outcomes, under};
use crate::support::{Ran, Sandbox};

const SOURCE: &str = "using real = float;
    struct Size { int count; short spare; };
    struct block { unsigned char bits[4]; __half scale; };
    namespace lib {
    __global__ void twice(const real* __restrict__ in, real* y, Size size) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < size.count) y[i] = 2 * in[i];
    }
    template <class T, int N> __global__ void same(const T* x, T* y, unsigned n) {
        if (blockIdx.x * N + threadIdx.x < n) y[blockIdx.x * N + threadIdx.x] = x[blockIdx.x * N + threadIdx.x];
    }
    }
    __global__ void both(float*) {} __global__ void both(int*) {}
    #if 0
    __global__ void absent(float* y) {}
    #endif
    extern \"C\" __global__ void unpack(const block* blocks, float4* y, bool flag) {}";

/// Runs the tests that `filter` chooses, with `reference` in place of each one's own.
fn with_reference(sandbox: &Sandbox, suite: &str, filter: &str, reference: &str) -> Ran {
    let file = format!("suites/{suite}/suite.toml");
    let own = regex::Regex::new("(?m)^reference = .*").unwrap();
    sandbox.write(&file, &*own.replace_all(&sandbox.read(&file), format!("reference = {reference}")));
    under("ROCM", sandbox, &format!("run {filter} --device emu:gfx90a --json -"))
}

with_compilers! {
    fn a_source_gives_tests_whose_signatures_fit_and_that_cannot_pass_unfinished() {
        let sandbox = Sandbox::new();
        under("ROCM", sandbox.write("src/ops.hip", SOURCE), "init --from src/ops.hip").exits(0).says("fill in each TODO").says("both(int*) has no test");
        let suite = sandbox.read("suites/ops/suite.toml");
        for part in ["\"in f32 in_[size_0]\"", "[\"size_0\", \"size_1\"]", "blocks as block", "y[n, 4]", "lib::same<{T}, {N}>", "\"../../src/ops.hip\""] {
            assert!(suite.contains(part) && !suite.contains("absent"), "{part}\n{suite}");
        }
        assert_outcomes(&under("ROCM", &sandbox, "run --device emu:gfx90a --json -"), &[("error", ""); 3]);
        assert_outcomes(&with_reference(&sandbox, "ops", "twice", "{ builtin = 'scale', alpha = 2 }"), &[("pass", "")]);
        assert_outcomes(&with_reference(&sandbox, "ops", "same", "'copy'"), &[("pass", "")]);
        under("ROCM", &sandbox, "init --from src/ops.hip").exits(2).says("exists, so nothing was written");

        under("ROCM", &sandbox, "build same --arch gfx90a --out out").exits(0);
        under("ROCM", &sandbox, "init suites/built --from out/ops.same.kernel.gfx90a.co").exits(0);
        assert!(sandbox.read("suites/built/suite.toml").contains("\"in f32 arg0[arg2]\""));
        assert_outcomes(&with_reference(&sandbox, "built", "built/same", "'copy'"), &[("pass", "")]);
    }
}

#[test]
fn with_no_compiler_the_text_is_read_and_that_is_said() {
    let sandbox = Sandbox::new();
    let init = |file| {
        Ran::of(
            sandbox
                .command(&["init", "--from", file])
                .env("ROCM_PATH", sandbox.path("sysroot"))
                .env("HIPCXX", "none"),
        )
    };
    sandbox
        .write("k.cu", "\u{feff}__global__ void k(const half* x,\r\n float* y, size_t n) {}")
        .write("empty.hip", "int f();");
    init("k.cu").exits(0).says("read from the text alone");
    assert!(sandbox.read("suites/k/suite.toml").contains("\"in f16 x[n]\""));
    sandbox.run(&["plan"]).exits(0);
    init("empty.hip").exits(2).says("no kernel was found");
    init("gone.hip").exits(2).says("cannot read gone.hip");
}
