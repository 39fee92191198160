//! Tests and benchmarks GPU kernels on real GPUs.
//!
//! Most use is through the `wavecheck` command. This library lets a crate run its suites under
//! `cargo test`, nextest and `cargo bench`: see [`Harness`].

// A module imports only those above it in this list. The `layout` test holds the code to that.
mod support;

mod model;

mod binary;

mod suite;

mod plan;

mod emulator;

mod toolchain;

mod backend;

mod verify;

mod measure;

mod results;

mod report;

mod run;

mod fleet;

mod doctor;

mod project;

mod cli;

// The unit tests build it too, so that a change to a parser cannot break it unseen.
#[cfg(any(fuzzing, test))]
pub mod fuzzing;

#[cfg(test)]
mod layout;
#[cfg(test)]
mod testing;

pub use cli::{Harness, Stopwatch, main};
pub use verify::{Inputs, Outputs};
