//! Reads TOML files so that every error can name its file and line.

mod node;
mod place;

pub use node::{Fields, Node};
pub use place::{At, FileError, Place};
