//! CSV as people and spreadsheets save it.

mod cells;
mod numbers;

pub use cells::{SEPARATORS, cells, key, possible_headers};
pub use numbers::{Decimal, NumberError, parse_number};
