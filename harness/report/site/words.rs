//! Times, ratios, days and long text, formatted for the site.

use jiff::Timestamp;

/// A time to four digits, in the unit that suits it.
pub fn time(microseconds: f64) -> String {
    let (scale, unit) = unit(microseconds);
    format!("{} {unit}", four_digits(microseconds / scale))
}

pub fn four_digits(value: f64) -> String {
    let decimals = [10.0, 100.0, 1000.0].iter().filter(|limit| value < **limit).count();
    format!("{value:.decimals$}")
}

/// The prefix that suits a rate, and its size.
pub fn prefix(rate: f64) -> (f64, &'static str) {
    let prefixes = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    prefixes.into_iter().find(|(scale, _)| rate >= *scale).unwrap_or((1.0, ""))
}

/// The unit that suits a time, and its size in microseconds.
pub fn unit(microseconds: f64) -> (f64, &'static str) {
    [(1e6, "s"), (1e3, "ms"), (1.0, "µs")]
        .into_iter()
        .find(|(scale, _)| microseconds >= *scale)
        .unwrap_or((1e-3, "ns"))
}

/// A ratio of times as a signed percentage.
pub fn percent(ratio: f64) -> String {
    format!("{}{:.1}%", if ratio < 1.0 { '−' } else { '+' }, (ratio - 1.0).abs() * 100.0)
}

pub fn day(date: Option<Timestamp>) -> String {
    date.map(|date| date.strftime("%F").to_string()).unwrap_or_default()
}

/// The first line of `text`, cut to `limit` characters.
pub fn brief(text: &str, limit: usize) -> String {
    let line = text.lines().next().unwrap_or_default();
    if line.chars().count() <= limit {
        line.to_owned()
    } else {
        format!("{line:.0$}…", limit.saturating_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_well() {
        assert_eq!(
            [0.215, 1.7, 239.04, 102_694.0, 2.5e6].map(time),
            ["215.0 ns", "1.700 µs", "239.0 µs", "102.7 ms", "2.500 s"]
        );
        assert_eq!([1.021, 0.5].map(percent), ["+2.1%", "−50.0%"]);
        assert_eq!(brief("ééééé\nmore", 4), "ééé…");
    }
}
