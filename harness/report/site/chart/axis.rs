//! The vertical axis of a chart.

use super::content::Chart;
use super::quantity::Quantity;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use std::ops::Range;

/// Times and rates that span more than this factor get a logarithmic axis.
const LINEAR_SPAN: f64 = 8.0;
const TICKS: usize = 8;

pub struct Axis {
    pub is_logarithmic: bool,
    /// In the units of `place`.
    pub range: Range<f64>,
    /// Each tick's value and text.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn of(chart: &Chart) -> Self {
        let points = || chart.lines.iter().flat_map(|line| &line.points);
        let low = points().map(|point| point.low).fold(f64::INFINITY, f64::min);
        Self::spanning(low, points().map(|point| point.high).fold(low, f64::max), chart.quantity)
    }

    fn spanning(low: f64, high: f64, quantity: Quantity) -> Self {
        if matches!(quantity, Quantity::Time | Quantity::Flops | Quantity::Bytes) && high > low * LINEAR_SPAN
        {
            return Self::logarithmic(low, high, quantity);
        }
        // An axis spans a few percent at least, or noise would look like a change.
        let (low, least) = match quantity {
            Quantity::Time | Quantity::Flops | Quantity::Bytes | Quantity::Index => (low, high * 0.04),
            Quantity::Relative => (low, 4.0),
            Quantity::Error => (0.0, 0.0),
        };
        let margin = ((high - low) * 0.14).max((least - (high - low)) / 2.0);
        let range = if quantity == Quantity::Error { 0.0 } else { low - margin }..high + margin;
        let values = RangedCoordf64::from(range.clone()).key_points(TICKS);
        let (scale, unit) = quantity.unit(high);
        let step = values.get(1).map_or(scale, |second| second - values[0]) / scale;
        let decimals = (-(step.log10() + 1e-6).floor()).max(0.0) as usize;
        let text = |value: f64| match quantity {
            _ if (value / scale).abs() < step / 2.0 => format!("0{unit}"),
            Quantity::Relative => format!("{value:+.decimals$}{unit}").replace('-', "−"),
            _ => format!("{:.decimals$}{unit}", value / scale),
        };
        Self {
            is_logarithmic: false,
            range,
            ticks: values.into_iter().map(|value| (value, text(value))).collect(),
        }
    }

    fn logarithmic(low: f64, high: f64, quantity: Quantity) -> Self {
        let margin = (high / low).log10() * 0.14;
        let range = low.log10() - margin..high.log10() + margin;
        let digits: &[f64] = if range.end - range.start < 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades = range.start.floor() as i32..=range.end.ceil() as i32;
        let values = decades.flat_map(|decade| digits.iter().map(move |digit| digit * 10f64.powi(decade)));
        let tick = |value: f64| {
            let (scale, unit) = quantity.unit(value);
            (value, format!("{}{unit}", (value / scale) as f32))
        };
        Self {
            is_logarithmic: true,
            ticks: values.filter(|value| range.contains(&value.log10())).map(tick).collect(),
            range,
        }
    }

    pub fn place(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.log10() } else { value }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_distinct() {
        for (low, high, quantity, expected) in [
            (100.0, 100.0, Quantity::Time, "98 µs|99 µs|100 µs|101 µs|102 µs"),
            (1500.0, 1900.0, Quantity::Time, "1.5 ms|1.6 ms|1.7 ms|1.8 ms|1.9 ms"),
            (90.0, 2100.0, Quantity::Time, "100 µs|200 µs|500 µs|1 ms|2 ms"),
            (2e11, 3e12, Quantity::Flops, "200 GFLOP/s|500 GFLOP/s|1 TFLOP/s|2 TFLOP/s"),
            (-11.0, 10.0, Quantity::Relative, "−10%|−5%|0%|+5%|+10%"),
            (0.3, 0.4, Quantity::Error, "0%|0.1%|0.2%|0.3%|0.4%"),
        ] {
            let ticks: Vec<String> =
                Axis::spanning(low, high, quantity).ticks.into_iter().map(|tick| tick.1).collect();
            assert_eq!(ticks.join("|"), expected);
        }
    }
}
