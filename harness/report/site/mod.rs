//! The static site built from a history, and the summaries that come from the same records.

mod attendance;
mod bencher;
mod chart;
mod folder;
mod last_night;
mod links;
mod markdown;
mod pages;
mod state;
mod timings;
mod words;

pub use attendance::{Expected, ExpectedDevice};
pub use bencher::bencher;
pub use folder::Folder;
pub use last_night::LastNight;
pub use markdown::markdown;
pub use pages::build;
pub use timings::changes;
