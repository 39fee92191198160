//! `wavecheck doctor`: what is wrong with this machine, and how to mend it.

pub mod capture;
mod compilers;
pub mod diagnosis;
pub mod finding;
mod openmp;
pub mod trials;

pub use trials::serve;
