//! The arithmetic of the matrix (MFMA, WMMA) and dot-product instructions, as pure functions.
//!
//! `form` reads a mnemonic and `layout` says where its elements are. `multiply` then walks the
//! registers, and adds each few products by the chip's own rule, from `cdna`, `rdna` or `integer`.

mod cdna;
mod dot;
mod element;
mod form;
mod instruction;
mod integer;
mod layout;
mod multiply;
mod rdna;
mod rule;
#[cfg(test)]
mod tests;

pub use dot::{dot2_bf16_bf16, dot2_f16_f16, dot2_f32_bf16, dot2_f32_f16, dot2_f32_f16_lanes, dot4_f32_fp8};
pub use instruction::{Matrix, Modifiers};
