//! Instructions that follow each other too closely.
//!
//! The rules are those of AMD's manuals and of LLVM's hazard recogniser. Where those differ, or LLVM's releases do,
//! the weakest version stands here.

mod cdna;
mod find;
mod rdna;
mod roles;
mod rule;
mod walk;

#[cfg(test)]
mod tests;

pub use find::hazards;
pub use walk::Hazard;
