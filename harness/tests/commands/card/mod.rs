//! Whole programs on the virtual card, under AMD's real runtime. These are emulated runs, and no AMD validation.

/// Makes a test of each function, which is ignored without the two releases of HIP.
macro_rules! under_hip {
    ($($test:item)+) => {$(
        #[test]
        #[cfg_attr(not(all(has_rocm, has_debian_rocm)), ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_DEBIAN_ROCM is unset")]
        $test
    )+};
}

mod command_tests;
mod findings;
mod hip_path;
mod processes;
mod program;
