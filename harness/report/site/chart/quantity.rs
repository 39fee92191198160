//! What the vertical axis of a chart measures. `chart.js` has the same names.

use crate::report::site::words;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Quantity {
    Time,
    /// Operations, and bytes, a second.
    Flops,
    Bytes,
    /// Percent above or below a line's first level.
    Relative,
    /// Percent of the error bound.
    Error,
    /// A machine's speed, from 100.
    Index,
}

impl Quantity {
    pub fn caption(self) -> &'static str {
        match self {
            Self::Time => "Median time and its interval; lower is better",
            Self::Flops => "Operations a second; higher is better",
            Self::Bytes => "Bytes a second; higher is better",
            Self::Relative => "Time against each line's start; lower is better",
            Self::Error => "Largest error, as a share of its bound",
            Self::Index => "Speed, from 100 at the start; higher is better",
        }
    }

    /// The unit that suits `value`, with the space before it, and its size.
    pub fn unit(self, value: f64) -> (f64, String) {
        let ((scale, prefix), unit) = match self {
            Self::Time => (words::unit(value), ""),
            Self::Flops => (words::prefix(value), "FLOP/s"),
            Self::Bytes => (words::prefix(value), "B/s"),
            Self::Relative | Self::Error => return (1.0, "%".to_owned()),
            Self::Index => return (1.0, String::new()),
        };
        (scale, format!(" {prefix}{unit}"))
    }

    /// Such as `1.250 TFLOP/s`.
    pub fn text(self, value: f64) -> String {
        let (scale, unit) = self.unit(value);
        words::four_digits(value / scale) + &unit
    }
}
