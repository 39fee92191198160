//! Fills the inputs, runs a variant, and judges its outputs against a CPU reference.

mod bound;
mod exact_integers;
mod explain;
mod inputs;
mod judge;
mod memory;
mod parallel;
mod reference;
mod rule;
mod trial;
mod verifier;

#[cfg(test)]
mod tests;

pub use reference::{Closures, Inputs, Outputs};
pub use verifier::{Options, Verifier, images};
