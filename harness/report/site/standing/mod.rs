//! Losses of speed and of coverage, which stand until they are mended or accepted.

mod coverage;
mod entry;
mod losses;

pub use entry::entries;
pub use losses::{Kind, Loss, Standing};
