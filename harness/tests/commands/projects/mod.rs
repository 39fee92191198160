//! Kernels as their projects have them: with the project's own build, through its host functions, and in its patches.

/// Makes a test of each function, which is ignored without hipRTC, hipcc and clang.
macro_rules! with_compilers {
    ($($test:item)+) => {$(
        #[test]
        #[cfg_attr(not(all(has_rocm, has_debian_rocm, has_clang)), ignore = "WAVECHECK_TEST_ROCM, _DEBIAN_ROCM or _CLANG is unset")]
        $test
    )+};
}

mod builds;
mod calls;
mod first_suite;
mod occupancy;
mod patches;
mod project;
mod sly_patches;
mod tuning;
