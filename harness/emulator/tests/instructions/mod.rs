//! Instructions that C++ expressions do not reach. What is expected of them is taken from AMD's manuals.

mod arithmetic;
mod atomics;
pub mod frame;
mod lanes;
mod memory;
