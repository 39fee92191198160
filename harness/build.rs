//! Builds the library that `wavecheck exec` preloads. It also tells the tests which outside data and toolchains are
//! here, so that the rest are listed as ignored instead of passing without having run.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

/// `WAVECHECK_TEST_<NAME>` in the environment turns on `cfg(has_<name>)`.
const RESOURCES: &[&str] = &[
    "DATA",
    "ROCM",
    "DEBIAN_ROCM",
    "CLANG",
    "CUDA",
    "HIP_HEADERS",
    "FAT_LIBRARIES",
    "CHROMIUM",
    "SLURM",
    "GIT",
    "GTEST",
    "NUMPY",
];

fn main() {
    println!("cargo::rerun-if-changed=harness/build.rs");
    // `include_dir!` does not notice a file that is added to a folder it embeds.
    for folder in ["suites", "harness/toolchain/compile/headers", "harness/backend/sim"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    build_preloaded_library();
    for name in RESOURCES {
        let variable = format!("WAVECHECK_TEST_{name}");
        let flag = format!("has_{}", name.to_lowercase());
        println!("cargo::rerun-if-env-changed={variable}");
        println!("cargo::rustc-check-cfg=cfg({flag})");
        if var_os(variable).is_some_and(|value| !value.is_empty()) {
            println!("cargo::rustc-cfg={flag}");
        }
    }
}

/// Cargo cannot embed one of a package's own targets in another, so this calls the compiler itself.
fn build_preloaded_library() {
    const CARD: &str = "harness/emulator/card";
    println!("cargo::rerun-if-changed={CARD}/preload");
    println!("cargo::rerun-if-changed={CARD}/protocol.rs");
    let given = |name| var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let mut rustc = Command::new(given("RUSTC"));
    rustc.args([
        "--edition=2024",
        "--crate-type=cdylib",
        "--crate-name=wavecheck_card",
        "--target",
        &given("TARGET"),
    ]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols", &format!("{CARD}/preload/lib.rs")]);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let status = rustc.arg("-o").arg(PathBuf::from(given("OUT_DIR")).join("libwavecheck_card.so")).status();
    assert!(status.as_ref().is_ok_and(|status| status.success()), "{rustc:?}: {status:?}");
}
