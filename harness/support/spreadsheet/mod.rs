//! CSV as people and spreadsheets save it.

mod breaks;
mod cells;
mod numbers;

pub use cells::{BreakError, Header, SEPARATORS, Splitter, key};
pub use numbers::{Decimal, NumberError, parse_number};
