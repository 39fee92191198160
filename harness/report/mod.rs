//! Views of what the commands find: for the terminal, as JSON, JUnit or Markdown, and as a site.

pub mod builds;
pub mod check;
pub mod devices;
pub mod inspection;
mod junit;
pub mod observed;
mod remarks;
pub mod site;
pub mod table;
pub mod terminal;
pub mod timings;
pub mod tuning;

pub use junit::junit;
