//! What a kernel takes, and whether a launch passes just that.

mod check;
mod layout;
mod read;
#[cfg(test)]
mod tests;

pub use check::check_job;
pub use layout::Layout;
pub use read::Signature;
