//! The static site built from a history, and the summaries that come from the same records.

mod acceptance;
mod attendance;
mod bencher;
mod causes;
mod chart;
mod comparison;
mod event;
mod folder;
mod forge;
mod json;
mod last_night;
mod links;
mod markdown;
mod pages;
mod settings;
mod speed_index;
mod standing;
mod state;
mod sweeps;
mod timings;
mod words;

pub use attendance::{Expected, ExpectedDevice};
pub use bencher::bencher;
pub use comparison::Labels;
pub use folder::Folder;
pub use json::json;
pub use last_night::LastNight;
pub use markdown::{markdown, release_notes};
pub use pages::build;
pub use settings::Settings;
pub use timings::changes;
