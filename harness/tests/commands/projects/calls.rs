//! A library's own host function under test, on the virtual card. These are emulated runs, and no AMD validation.

use super::project::{assert_outcomes, doubling, project, under};
use crate::support::{Ran, Sandbox, column, resource};

fn calling(name: &str, behaviour: u32) -> String {
    let pass = format!("pass = ['x', 'y', 'i32 {behaviour}', 'stream']");
    doubling(
        name,
        &format!(
            "source = 'launchers.hip'\ncall = 'launch'\nlink = ['factor']\nflags = ['-L../../lib']\n{pass}"
        ),
    )
}

fn build_library(sandbox: &Sandbox, factor: u32) {
    sandbox.write("lib/factor.cpp", format!("extern \"C\" float library_factor() {{ return {factor}; }}"));
    Ran::of(&mut sandbox.program("g++", &["-shared", "-fPIC", "lib/factor.cpp", "-o", "lib/libfactor.so"]))
        .exits(0);
}

fn with_library(suite: &str) -> Sandbox {
    let sandbox = project(suite, &[("suites/s/launchers.hip", include_str!("launchers.hip"))]);
    build_library(&sandbox, 2);
    sandbox
}

with_compilers! {
    fn a_call_is_verified_and_guarded_like_a_kernel() {
        let mut tests: Vec<String> = (0..7).map(|behaviour| calling(&format!("t{behaviour}"), behaviour)).collect();
        tests.push(calling("types", 0).replace("i32 0", "f32 0"));
        let sandbox = with_library(&tests.concat());
        let ran = under("DEBIAN_ROCM", &sandbox, "run --device emu:gfx90a --json -");
        let expected = [
            ("pass", ""),
            ("fail", "32 of 128"),
            ("fail", "wrote outside `y`"),
            ("error", "`launch` returned the status 7"),
            ("error", "`launch` left the error hipError"),
            ("error", "threw an exception: no such size"),
            ("fail", "no kernel ran"),
            ("error", "argument 3 is declared `f32 0`"),
        ];
        assert_outcomes(&ran, &expected);
        // The kernels also read the size of their blocks.
        assert!((1024..1280).contains(&ran.json()["results"][0]["cost"]["global_bytes"].as_u64().unwrap()));

        let built = under("DEBIAN_ROCM", &sandbox, "build s/t0 --arch gfx90a --out out --json -").exits(0).json();
        assert_eq!(column(&built["builds"][0]["kernels"], "name"), ["scale"]);
        build_library(&sandbox, 3);
        assert_outcomes(&under("DEBIAN_ROCM", &sandbox, "run s/t0 --device emu:gfx90a --json -"), &[("fail", "128 of 128")]);
    }

    fn a_patch_to_a_linked_library_counts_only_once_that_is_built_again() {
        let sandbox = with_library(&calling("t", 0));
        sandbox.write(".gitignore", "*.so").commit();
        sandbox.write("lib/factor.cpp", sandbox.read("lib/factor.cpp").replace('2', "3"));
        let check = || under("DEBIAN_ROCM", &sandbox, "check --arch gfx90a");
        check().exits(3).says("lib/libfactor.so is older than lib/factor.cpp");
        build_library(&sandbox, 3);
        check().exits(1).says("128 of 128");

        // Nothing tells whether a header is behind it.
        sandbox.commit().write("lib/factor.h", "");
        check().exits(3).says("older than lib/factor.h");
        std::fs::remove_file(sandbox.path("lib/libfactor.so")).unwrap();
        check().exits(3).says("a library that it links is missing");
    }

    fn a_call_goes_through_timing_with_all_of_its_launches() {
        let sandbox = with_library(&calling("t", 0).replace("reference =", "bench = [{ n = 1 }]\nreference ="));
        let mut exec = sandbox.command(&["exec", "--device", "emu:gfx90a", "--", env!("CARGO_BIN_EXE_wavecheck")]);
        exec.args(["bench", "--rehearse", "--hot", "--device", "hip:0", "--json", "-"]);
        let ran = Ran::of(exec.env_remove("WAVECHECK_SYSROOT").env("ROCM_PATH", resource("DEBIAN_ROCM"))).exits(0);
        assert_eq!(ran.json()["results"][0]["notes"][0], "rehearsed stream-hot");
    }

    fn a_missing_library_is_an_error_unless_the_variant_is_optional() {
        let absent = |name| calling(name, 0).replace("'factor'", "'absent'");
        let sandbox = with_library(&(absent("a") + &absent("b") + "optional = true"));
        let run = |device: &str| under("DEBIAN_ROCM", &sandbox, &format!("run --device {device} --json -"));
        assert_outcomes(&run("emu:gfx90a"), &[("error", "no libabsent.so was found"), ("skip", "optional, and no libabsent.so")]);
        assert_outcomes(&run("sim:gfx90a"), &[("error", "`--device emu`, which can"), ("skip", "needs a GPU or the emulator")]);
    }
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn the_same_launcher_builds_for_nvidia() {
    let sandbox = with_library(&calling("t", 0));
    let mut build = sandbox.command(&["build", "--arch", "sm_90", "--out", "out"]);
    Ran::of(build.env("CUDA_PATH", resource("CUDA"))).exits(0).says("1 built");
}

#[test]
fn mistakes_around_a_call_are_named() {
    for (keys, cause) in [
        ("call = 'launch'\ngrid = [1]", "launches its own kernels"),
        ("call = 'launch'\nlink = ['-lfactor']", "write a library's name"),
        ("kernel = 'scale'\ngrid = [1]\nblock = [1]\nlink = ['factor']", "for a variant with `call`"),
        (
            "kernel = 'scale'\ngrid = [1]\nblock = [1]\npass = ['stream']",
            "only the host function of a `call`",
        ),
        (
            "call = 'launch'\nprepare = [{ kernel = 'scale', grid = [1], block = [1] }]",
            "either kernels or calls",
        ),
        ("call = 'launch'\npass = [{ pointers = ['i32 4'] }]", "each of `pointers` is a buffer"),
    ] {
        let suite = doubling("t", &format!("source = 'launchers.hip'\n{keys}"));
        project(&suite, &[("suites/s/launchers.hip", "")]).run(&["plan"]).exits(2).says(cause);
    }
}
