//! Tells the tests which outside data and toolchains are here, so that the
//! rest are listed as ignored instead of passing without having run.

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
];

fn main() {
    println!("cargo::rerun-if-changed=harness/build.rs");
    // `include_dir!` does not notice a file that is added to a folder it embeds.
    for folder in ["suites", "harness/toolchain/compile/headers", "harness/backend/sim"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    for name in RESOURCES {
        let variable = format!("WAVECHECK_TEST_{name}");
        let flag = format!("has_{}", name.to_lowercase());
        println!("cargo::rerun-if-env-changed={variable}");
        println!("cargo::rustc-check-cfg=cfg({flag})");
        if std::env::var_os(variable).is_some_and(|value| !value.is_empty()) {
            println!("cargo::rustc-cfg={flag}");
        }
    }
}
