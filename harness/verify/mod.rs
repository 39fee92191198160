//! Fills the inputs, runs a variant, and judges its outputs against a CPU reference.
//!
//! - A new family of harsh values goes in `harsh/`.
//! - A new kind of fill goes in `memory/content.rs`, which turns a `Fill` into bytes, or in `memory/listed.rs`.
//! - A new kind of reference gets a file in `reference/`, and a variant of `Oracle` in `reference/oracle.rs`.
//! - A new built-in operation is computed from `reference/builtin.rs`.

mod bound;
mod case_runs;
mod element_rule;
mod exact_integers;
mod explain;
mod harsh;
mod judge;
mod memory;
mod parallel;
mod passes;
mod reference;
mod verifier;

#[cfg(test)]
mod tests;

pub use harsh::{Declaration, Harshness, changes_an_input, declaration, families_to_hunt};
pub use memory::Random;
pub use reference::offload::sizes_to_offload;
pub use reference::{Closures, Inputs, Outputs};
pub use verifier::{Options, Verifier, check_timed_fills, images, ordinary_images};
