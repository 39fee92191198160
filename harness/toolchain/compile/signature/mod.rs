//! Reads a kernel's parameter types, and checks a launch's arguments against them.

mod check;
mod layout;
mod read;
#[cfg(test)]
mod tests;

pub use check::check_job;
pub use layout::Layout;
pub use read::{Signature, number_named};
