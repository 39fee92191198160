//! `import`, `report` and `bisect`, and what a failure on a card is recorded with.

mod bisect;
mod browser;
mod evidence;
mod import;
mod import_tools;
mod last_night;
mod records;
mod report;
mod standing;
