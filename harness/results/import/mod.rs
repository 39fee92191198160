//! Other tools' results, turned into run records.
//!
//! A new importer is a file like `google.rs`, and a row in `IMPORTERS` in `recognise.rs`.

mod blas;
mod columns;
mod dates;
mod filing;
mod google;
mod importer;
mod json;
mod limits;
mod llama;
mod nvbench;
mod overlaps;
mod pytest;
mod recognise;
mod rocprof;
mod table;
mod totals;

pub use dates::{DateOrder, parse_date};
pub use filing::{add_to_history, read};
pub use importer::Options;
pub use overlaps::note_overlaps;
pub use recognise::timings_in;
pub use rocprof::file_at;
