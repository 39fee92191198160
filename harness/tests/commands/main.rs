//! Tests that run the `wavecheck` binary as a user does.

/// Makes a test of each function, which is ignored where `Card::new` cannot work.
macro_rules! on_the_double {
    ($($test:item)+) => {$(
        #[test]
        #[cfg_attr(not(all(has_rocm, has_hip_headers)), ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset")]
        $test
    )+};
}

mod archive;
mod bugs;
mod bundled;
mod card;
mod emulator;
mod fleet;
mod machine;
mod newcomer;
mod projects;
mod running;
mod simulator;
#[path = "../support/mod.rs"]
mod support;
mod toolchain;
