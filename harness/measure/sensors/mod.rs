//! Clocks, temperature and power, and the signs that a card was throttled or shared. Only ever read.

mod amd;
mod nvidia;
mod reading;

pub use reading::{Sensors, doubts};
