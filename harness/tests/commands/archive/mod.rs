//! `import` and `report`.

mod browser;
mod import;
mod last_night;
mod records;
mod report;
