//! Runs an existing program as a test.

mod gtest;
mod judge;
mod serve;
mod watch;
mod watched;
mod xml;

pub use judge::{Report, results};
pub use serve::{ROLE, Task, serve};
pub use watch::Watch;
