//! Harsh but valid inputs, which show the bugs that ordinary random values hide.
//!
//! `families.rs` says which families suit an operation, `limits.rs` how far its values may go before a right kernel
//! would overflow, and `values.rs` what each family is within those limits and the test's domain.

mod advice;
mod families;
mod inputs;
mod limits;
mod passes;
mod trial;
mod values;

pub use advice::{Declaration, declaration};
pub use passes::{Harshness, changes_an_input, families_to_hunt, passes};
pub use trial::run;
