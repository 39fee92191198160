//! Tests that run the `wavecheck` binary as a user does.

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
