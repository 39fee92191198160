//! `build`: its files, its cache, its report and its failures.

use super::{build, column, copy_test};
use crate::support::{Ran, Sandbox, resource};

const SOURCE: &str = r#"source = "kernels.hip""#;

fn suite(tests: &[String]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("suites/s/suite.toml", tests.concat())
        .write("suites/s/kernels.hip", include_str!("kernels.hip"));
    sandbox.write("suites/s/tile.h", "#define TILE 64");
    sandbox
}

fn kernel(ran: &Ran, index: usize) -> serde_json::Value {
    ran.json()["builds"][index]["kernels"][0].clone()
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn writes_code_for_exactly_those_targets_and_again_only_after_a_change() {
    let sandbox = suite(&[copy_test("a", "staged", SOURCE)]);
    let run = || build(&sandbox, "ROCM", &["--arch", "gfx906:xnack-;gfx908:xnack-"]).exits(0);
    let first = run();
    assert_eq!(column(&first, "file"), "s.a.only.gfx906_xnack-.co s.a.only.gfx908_xnack-.co");
    assert_eq!(
        (column(&first, "cached").as_str(), &kernel(&first, 0)["shared_bytes"]),
        ("false false", &256.into())
    );
    sandbox.run(&["inspect", "out", "--require", "gfx906:xnack-,gfx908:xnack-"]).exits(0);
    sandbox.run(&["inspect", "out", "--require", "gfx908:xnack+"]).exits(1);

    assert_eq!(column(&run(), "cached"), "true true");
    sandbox.write("suites/s/tile.h", "#define TILE 128");
    let edited = run();
    assert_eq!(
        (column(&edited, "cached").as_str(), &kernel(&edited, 1)["shared_bytes"]),
        ("false false", &512.into())
    );

    sandbox.write("suites/s/tile.h", "#error no tile");
    build(&sandbox, "ROCM", &["--arch", "gfx906:xnack-"]).exits(1).says("tile.h:1:2: error: no tile");
    assert!(!sandbox.path("out/s.a.only.gfx906_xnack-.co").exists());
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn names_the_code_that_an_earlier_build_left() {
    let sandbox = suite(&[copy_test("a", "staged", SOURCE)]);
    sandbox.write("out/s.a.removed.gfx90a.co", "").write("out/README", "");
    let ran = build(&sandbox, "ROCM", &["--arch", "gfx90a"]).exits(0);
    assert_eq!(ran.json()["other_files"], serde_json::json!(["s.a.removed.gfx90a.co"]));
    ran.says("did not make: s.a.removed.gfx90a.co");
}

#[test]
#[cfg_attr(
    not(all(has_clang, has_debian_rocm)),
    ignore = "WAVECHECK_TEST_CLANG or WAVECHECK_TEST_DEBIAN_ROCM is unset"
)]
fn builds_for_a_generic_target_with_a_compiler_whose_default_format_has_none() {
    let sandbox = suite(&[copy_test("a", "copy", "source = \"k.hip\"\nflags = [\"-nogpulib\"]")]);
    sandbox.write("suites/s/k.hip", "__global__ void copy(const float* x, float* y, int) { *y = *x; }");
    let mut command =
        sandbox.command(&["build", "--arch", "gfx10-3-generic", "--out", "out", "--compiler", "offline"]);
    Ran::of(command.env("ROCM_PATH", resource("DEBIAN_ROCM")).env("HIPCXX", resource("CLANG"))).exits(0);
    sandbox.run(&["inspect", "out", "--require", "gfx1035"]).exits(0);
}

#[test]
#[cfg_attr(
    not(all(has_clang, has_debian_rocm)),
    ignore = "WAVECHECK_TEST_CLANG or WAVECHECK_TEST_DEBIAN_ROCM is unset"
)]
fn clang_takes_the_chosen_installations_headers_before_the_systems() {
    let sandbox = suite(&[copy_test("a", "copy", "source = \"k.hip\"\nflags = [\"-nogpulib\"]")]);
    sandbox.write("suites/s/k.hip", "").write("rocm/include/hip/hip_runtime.h", "#error the chosen headers");
    let mut command =
        sandbox.command(&["build", "--arch", "gfx90a", "--out", "out", "--compiler", "offline"]);
    let command = command.env("ROCM_PATH", sandbox.path("rocm")).env("HIPCXX", resource("CLANG"));
    Ran::of(command).exits(1).says("the chosen headers");
}

/// Builds with the sandbox's `rocm`, which holds HIP alone. What HIP depends on is on the loader's path.
fn build_with_hip_alone(sandbox: &Sandbox, target: &str) -> Ran {
    let (real, own) = (resource("ROCM").join("lib"), sandbox.path("rocm/lib"));
    if std::fs::create_dir(&own).is_ok() {
        for name in ["libamdhip64.so.6", "libhiprtc.so.6"] {
            std::os::unix::fs::symlink(real.join(name), own.join(name)).unwrap();
        }
    }
    let args = ["build", "--arch", target, "--rocm", "rocm", "--out", "out", "--json", "-"];
    Ran::of(sandbox.command(&args).env("LD_LIBRARY_PATH", real))
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn builds_again_when_a_library_that_is_installed_in_rocm_changes() {
    let sandbox = suite(&[copy_test("a", "staged", SOURCE)]);
    sandbox.write("suites/s/tile.h", "#include <library/tile.h>").write("rocm/include/hip/hip_version.h", "");
    for tile in [64, 128] {
        sandbox.write("rocm/include/library/tile.h", format!("#define TILE {tile}"));
        assert_eq!(kernel(&build_with_hip_alone(&sandbox, "gfx90a").exits(0), 0)["shared_bytes"], 4 * tile);
    }
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn reads_instructions_with_a_comgr_that_lies_in_a_prefix_of_its_own() {
    let sandbox = suite(&[copy_test("a", "matrix", &format!("{SOURCE}\ninstructions = [\"v_mfma_*\"]"))]);
    std::fs::create_dir(sandbox.path("rocm")).unwrap();
    for cached in ["false", "true"] {
        assert_eq!(column(&build_with_hip_alone(&sandbox, "gfx90a").exits(0), "cached"), cached);
    }
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn code_for_one_workgroup_mode_is_not_taken_for_the_other() {
    let sandbox = suite(&[copy_test("a", "staged", SOURCE)]);
    let [paired, single] = ["1", "0"].map(|mode| {
        let mut command = sandbox.command(&["build", "--arch", "gfx1030", "--out", "out"]);
        Ran::of(command.env("ROCM_PATH", resource("ROCM")).env("GPU_ENABLE_WGP_MODE", mode)).exits(0);
        std::fs::read(sandbox.path("out/s.a.only.gfx1030.co")).unwrap()
    });
    assert!(paired != single);
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn reports_spills_and_the_matrix_instructions_that_a_kernel_reaches() {
    let sandbox = suite(&[
        copy_test("a", "staged", SOURCE),
        copy_test("b", "crowded", SOURCE),
        copy_test("c", "matrix", SOURCE),
    ]);
    let ran = build(&sandbox, "ROCM", &["--arch", "gfx90a"]).exits(0);
    let [staged, crowded, matrix] = [0, 1, 2].map(|index| kernel(&ran, index));
    assert_eq!(
        (&staged["vector_spills"], &staged["matrix_instructions"]),
        (&0.into(), &serde_json::json!({}))
    );
    assert_eq!(crowded["vector_registers"], 128);
    assert!(
        crowded["vector_spills"].as_u64() > Some(0) && crowded["scratch_bytes"].as_u64() > Some(0),
        "{crowded}"
    );
    assert_eq!(matrix["matrix_instructions"], serde_json::json!({"v_mfma_f32_16x16x4f32": 1}));
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn reads_a_cubins_resources() {
    let sandbox = suite(&[
        copy_test("a", "staged", SOURCE),
        copy_test("b", "stacked", SOURCE),
        copy_test("c", "crowded", SOURCE),
    ]);
    let ran = build(&sandbox, "CUDA", &["--arch", "sm_80,sm_90"]).exits(0);
    for target in 0..2 {
        assert_eq!(kernel(&ran, target)["shared_bytes"], 256);
        assert_eq!(kernel(&ran, 2 + target)["scratch_bytes"], 2000);
        assert_eq!(kernel(&ran, 4 + target)["vector_registers"], 64);
    }
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn a_demanded_instruction_catches_the_slow_path() {
    let demanding = format!("{SOURCE}\ninstructions = [\"v_mfma_*\"]");
    let sandbox = suite(&[copy_test("a", "matrix", &demanding), copy_test("b", "staged", &demanding)]);
    for profile in ["release", "debug"] {
        let ran = build(&sandbox, "ROCM", &["--arch", "gfx90a gfx908", "--profile", profile]).exits(1);
        // The second test's file holds the instruction too, but in a kernel that it does not launch.
        assert_eq!(column(&ran, "status"), "pass error error error");
        ran.says("has no `v_mfma_*` instruction");
    }
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn a_compiler_that_dies_costs_one_program() {
    let sandbox =
        suite(&[copy_test("a", "dies", r#"source = "dies.hip""#), copy_test("b", "staged", SOURCE)]);
    sandbox.write("suites/s/dies.hip", include_str!("dies.hip"));
    let ran = build(&sandbox, "ROCM", &["--arch", "gfx1201", "--jobs", "1"]).exits(1);
    assert_eq!(column(&ran, "status"), "crash pass");
    ran.says("the compiler ").says("too old for a chip");
    let mut emulated = sandbox.command(&["run", "--device", "emu:gfx1201", "s/a"]);
    Ran::of(emulated.env("ROCM_PATH", resource("ROCM"))).exits(1).says("too old for a chip");
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn checks_names_and_signatures_without_a_gpu() {
    let tests = [
        copy_test("a", "staged", SOURCE).replace("i32 n", "f32 n"),
        copy_test("b", "stagde", SOURCE),
        copy_test("c", "product", SOURCE),
    ];
    let ran = build(&suite(&tests), "ROCM", &["--arch", "gfx1030"]).exits(1);
    assert_eq!(column(&ran, "status"), "error error error");
    ran.says("declared `f32 n`, but the kernel takes `int`").says("did you mean 'staged'");
}

/// hipRTC stands in for such an NVRTC, since it lets the version's macros be set.
#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn checks_signatures_with_the_list_of_names_that_older_cuda_needs() {
    let old = format!("{SOURCE}\nflags = ['-D__CUDACC_VER_MAJOR__=12', '-D__CUDACC_VER_MINOR__=1']");
    let tests = [copy_test("a", "staged", &old), copy_test("b", "staged", &old).replace("i32 n", "f32 n")];
    let ran = build(&suite(&tests), "ROCM", &["--arch", "gfx1030"]).exits(1);
    assert_eq!(column(&ran, "status"), "pass error");
    ran.says("the kernel takes `?` (i32)");
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn rules_see_the_installed_version_unless_another_is_assumed() {
    let rule = "[[test.rule]]\nhip = \"< 6.3.42135\"\nthen = \"skip\"\nreason = \"too old\"";
    let sandbox = suite(&[copy_test("a", "staged", &format!("{SOURCE}\n{rule}"))]);
    build(&sandbox, "ROCM", &["--arch", "gfx1030"]).exits(3).says("too old").says("HIP 6.3.42134");
    build(&sandbox, "ROCM", &["--arch", "gfx1030", "--assume-hip", "6.3.42135"]).exits(0);
}

#[test]
fn a_chosen_rocm_that_is_empty_is_not_passed_over() {
    let sandbox = suite(&[copy_test("a", "staged", SOURCE)]);
    for compiler in ["rtc", "offline"] {
        let args = ["build", "--arch", "gfx90a", "--out", "out", "--rocm", "sysroot", "--compiler", compiler];
        Ran::of(sandbox.command(&args).env_remove("HIPCXX"))
            .exits(3)
            .says("--rocm names")
            .says("sysroot, which has no");
    }
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn hipcc_copes_with_a_folder_whose_name_a_shell_would_split() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a b (c)/s/suite.toml", copy_test("a", "staged", SOURCE))
        .write("a b (c)/s/tile.h", "#define TILE 64");
    sandbox.write("a b (c)/s/kernels.hip", include_str!("kernels.hip"));
    let mut command = sandbox.command(&[
        "build",
        "--suites",
        "a b (c)",
        "--arch",
        "gfx90a",
        "--out",
        "out",
        "--compiler",
        "offline",
    ]);
    Ran::of(
        command
            .arg("--rocm")
            .arg(resource("DEBIAN_ROCM"))
            .env("WAVECHECK_CACHE", sandbox.path("a b (c)/cache")),
    )
    .exits(0);
}
