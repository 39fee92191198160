//! Numbers as spreadsheets in any locale write them.

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NumberError {
    #[error("`{0}` is no number")]
    Malformed(String),
    #[error("`{text}` could be {point} or {comma}")]
    Ambiguous { text: String, point: f64, comma: f64 },
}

impl Decimal {
    /// The mark that spreadsheets usually write in a file with this `separator`.
    pub fn usual_with(separator: char) -> Self {
        if separator == ';' { Self::Comma } else { Self::Point }
    }

    /// `text` under this convention. Thousands must come in threes, with one kind of mark between them.
    fn read(self, text: &str) -> Option<f64> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
        let spacer = whole.chars().find(|c| *c == other || " \u{a0}\u{202f}'’".contains(*c));
        let groups: Vec<&str> = whole.split(spacer.unwrap_or(other)).collect();
        let is_three = |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        let leads = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
        if groups.len() > 1 && !(leads && groups[1..].iter().all(is_three)) {
            return None;
        }
        let point = if text.contains(mark) { "." } else { "" };
        format!("{}{point}{fraction}", groups.concat()).parse().ok()
    }

    /// The convention that `cells` prove, if some can be read only one way and all of those agree.
    pub fn proven_by<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut proofs = cells.filter_map(|cell| match (Self::Point.read(cell), Self::Comma.read(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        });
        let first = proofs.next()?;
        proofs.all(|proof| proof == first).then_some(first)
    }
}

/// Reads a number. `1,234` has two meanings, and the `known` convention decides between them.
/// With none known, the `usual` mark is read as a decimal mark and the other is refused.
pub fn parse_number(text: &str, known: Option<Decimal>, usual: Decimal) -> Result<f64, NumberError> {
    match (Decimal::Point.read(text), Decimal::Comma.read(text)) {
        (None, None) => Err(NumberError::Malformed(text.to_owned())),
        (Some(value), None) | (None, Some(value)) => Ok(value),
        (Some(point), Some(comma)) => {
            let written = if text.contains(',') { Decimal::Comma } else { Decimal::Point };
            match known.or((written == usual || !text.contains(['.', ','])).then_some(usual)) {
                Some(Decimal::Point) => Ok(point),
                Some(Decimal::Comma) => Ok(comma),
                None => Err(NumberError::Ambiguous { text: text.to_owned(), point, comma }),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal::{Comma, Point};
    use super::*;

    #[test]
    fn reads_what_has_one_meaning() {
        for (text, value) in [
            ("12", 12.0),
            ("12.5", 12.5),
            ("12,5", 12.5),
            ("0,125", 0.125),
            ("1234,567", 1234.567),
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1\u{a0}234,5", 1234.5),
            ("1.234.567", 1_234_567.0),
            ("1,25E+03", 1250.0),
            ("1e3", 1000.0),
            ("1.5e3", 1500.0),
            ("1,5e3", 1500.0),
            ("1 234.567", 1234.567),
            ("1 234,567", 1234.567),
        ] {
            for usual in [Point, Comma] {
                assert_eq!(parse_number(text, None, usual), Ok(value), "{text}");
            }
        }
        for text in ["", "1,2,3", "1 2", "12 ms", "1.2.3"] {
            assert!(parse_number(text, None, Point).is_err(), "{text}");
        }
    }

    #[test]
    fn three_digits_after_a_mark_need_evidence() {
        assert_eq!(parse_number("1.234", None, Point), Ok(1.234));
        assert_eq!(parse_number("1,234", None, Comma), Ok(1.234));
        assert!(parse_number("1,234", None, Point).unwrap_err().to_string().contains("1234 or 1.234"));
        assert!(parse_number("1.234", None, Comma).is_err());
        assert_eq!(parse_number("1.234", Decimal::proven_by(["7", "2,5"].into_iter()), Point), Ok(1234.0));
        assert_eq!(Decimal::proven_by(["2.5", "2,5"].into_iter()), None);
    }
}
