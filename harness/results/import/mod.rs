//! Other tools' results, turned into run records.

mod blas;
mod dates;
mod filing;
mod google;
mod nvbench;
mod overlaps;
mod reading;
mod table;

pub use dates::{DateOrder, parse_date};
pub use filing::{Imported, Options, file_all, read};
pub use overlaps::note_overlaps;
pub use reading::timings_in;
