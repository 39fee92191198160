//! `bisect`: finds the commit behind a failure, a loss of coverage or a change of time.
//!
//! Each commit is checked out in a scratch clone, where `run` or `bench` is started as a user would start it.
//! So it is tried with its own suites and its own `wavecheck.toml`, and the work tree is left alone.

mod checkout;
mod ends;
mod outcome;
mod request;
mod search;
mod symptom;
mod trials;

pub use request::BisectRequest;
pub use search::bisect;
