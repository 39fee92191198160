//! Clocks, temperature and power, and the signs that a card was throttled or shared. Only ever read.

mod amd;
mod card;
mod doubts;
mod nvidia;

pub use card::Sensors;
pub use doubts::{doubts, throttling};
