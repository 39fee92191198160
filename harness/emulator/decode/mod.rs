//! Turns machine code into instructions that are ready to execute.

mod control;
mod dpp;
mod instruction;
mod memory;
mod operand;
mod packed;
mod print;
mod reader;
mod scalar;
mod select;
mod vector;

pub use dpp::Dpp;
pub use instruction::{
    Access, Action, Address, Control, CrossLane, Instruction, MatrixPart, Part, ScalarPart, Scope, Shuffle,
    Stream, Transfer, Vector,
};
pub use operand::{EXEC, Field, M0, Operand, PRIVATE_APERTURE, Place, SCC, SHARED_APERTURE, VCC};
pub use reader::Context;
pub use select::decode;
