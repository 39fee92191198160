//! `wavecheck run`, and the flags and printing that `hunt` and `bench` share with it.

mod args;
mod command;
mod common;
mod console;
mod progress;
mod rerun;

pub use args::{Args, seconds};
pub use command::run;
pub use common::Common;
pub use console::{Console, mark_unfinished};
pub use progress::Progress;
