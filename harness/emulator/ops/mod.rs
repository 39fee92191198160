//! What each instruction computes, as pure functions that are found by the operation's name.

mod atomic;
mod compare;
mod convert;
mod divide;
mod dot;
mod float;
pub mod half;
mod integer;
mod lanewise;
mod moves;
mod rounding;
mod scalar;

mod vector;

pub use atomic::Atomic;
pub use lanewise::{Implicit, Lanewise, Run, Type, Wiring};
pub use moves::Effect;
pub use rounding::Rounding;
pub use scalar::{Flag, ScalarOp};

pub use vector::Variant;
