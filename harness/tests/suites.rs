//! The bundled suites, on this machine's GPU or else in the simulator.

fn main() -> std::process::ExitCode {
    // The other tests have built these programs into their cache already.
    #[allow(unsafe_code)]
    // SAFETY: no other thread has started yet.
    unsafe {
        std::env::set_var("WAVECHECK_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    }
    wavecheck::Harness::new("suites").device("any").test()
}
