//! `wavecheck compare`.

mod args;
mod builds;
mod command;
mod runs;

pub use args::Args;
pub use command::run;
