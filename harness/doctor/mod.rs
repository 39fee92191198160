//! Finds what is wrong with this machine, and how to mend it.

mod capture;
mod compilers;
mod diagnosis;
mod examine;
mod finding;
mod openmp;
mod trials;
mod virtual_card;

pub use capture::attachment;
pub use examine::Examination;
pub use finding::{Finding, Level};
pub use trials::serve;
