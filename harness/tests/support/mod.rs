//! What the test targets share: scratch projects, made-up machines, and the places of files.
#![allow(dead_code, unused_imports, reason = "each test target uses only a part")]

pub mod corpus;
pub mod double;
mod ran;
mod sandbox;
pub mod synthetic;

pub use ran::{Ran, column};
pub use sandbox::Sandbox;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The path in `WAVECHECK_TEST_<name>`. Guard the test with `cfg(has_<name>)`.
pub fn resource(name: &str) -> PathBuf {
    std::env::var_os(format!("WAVECHECK_TEST_{name}")).expect("the variable was set at build time").into()
}

/// A file or folder of the published package. Distributions run these tests with nothing else at hand.
#[track_caller]
pub fn packaged(path: &str) -> PathBuf {
    let is_inside = ["harness", "suites"].iter().any(|folder| Path::new(path).starts_with(folder));
    assert!(is_inside && !path.contains(".."), "{path} is not packaged; read it in harness/tests/manual");
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Waits for `look` to find something. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(300), "gave up waiting: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
