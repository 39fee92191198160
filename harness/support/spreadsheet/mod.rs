//! CSV as people and spreadsheets save it.

mod cells;
mod numbers;

pub use cells::{Header, SEPARATORS, Splitter, key};
pub use numbers::{Decimal, NumberError, parse_number};
