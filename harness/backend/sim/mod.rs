//! The simulator: HIP source compiled for the host, with lanes as fibers.

mod arena;
mod backend;
mod builtins;
mod flags;
mod interface;
mod loops;
mod macros;
mod module;
mod rewrite;
mod simulator;
mod symbols;
#[cfg(test)]
mod tests;
mod tokens;
mod toolchain;
mod variant_flags;

pub use backend::SimBackend;
