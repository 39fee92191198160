//! Dates as people and spreadsheets write them. One without a zone is in UTC.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DateError {
    #[error(
        "`{text}` could be {} or {}; say which with `--date-order dmy` or `--date-order mdy`",
        dmy.strftime("%-d %B"), mdy.strftime("%-d %B")
    )]
    Ambiguous { text: String, dmy: Timestamp, mdy: Timestamp },
    #[error("`{0}` looks like a spreadsheet's day number; format the column as dates and save it again")]
    DayNumber(String),
    #[error("`{0}` is no date; one looks like 2026-03-31 or 2026-03-31 22:15")]
    Malformed(String),
    #[error("`{0}` has its day and month the other way round from `--date-order`")]
    OtherOrder(String),
}

/// A time of day, with any zone after it.
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(?:t|\s)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,][0-9]+)?)?\s*(am|pm)?";
    let zone = r"\s*(?:z|utc|gmt)?(?:([-+])([0-9]{2}):?([0-9]{2})?)?";
    Regex::new(&format!("{time}{zone}")).expect("a valid pattern")
});

/// Which comes first in a date such as 01/02/2026.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
}

impl DateOrder {
    /// The order that `cells` prove, if some can be read only one way and all of those agree.
    pub(super) fn proven_by<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut proofs = cells.filter_map(|cell| match (read(cell, Self::Dmy), read(cell, Self::Mdy)) {
            (Some(_), None) => Some(Self::Dmy),
            (None, Some(_)) => Some(Self::Mdy),
            _ => None,
        });
        let first = proofs.next()?;
        proofs.all(|proof| proof == first).then_some(first)
    }
}

/// Reads a date, with or without a time. One that has two meanings needs an `order`.
pub fn parse_date(text: &str, order: Option<DateOrder>) -> Result<Timestamp, DateError> {
    let is_day_number = |day: &str| day.len() == 5 && digits(day).is_some();
    match (read(text, DateOrder::Dmy), read(text, DateOrder::Mdy), order) {
        // With dots the day comes first by custom.
        (Some(dmy), Some(_), None) if CLOCK.replace(&text.to_lowercase(), "").contains('.') => Ok(dmy),
        (Some(dmy), Some(mdy), None) if dmy != mdy => {
            Err(DateError::Ambiguous { text: text.into(), dmy, mdy })
        }
        (Some(date), _, None | Some(DateOrder::Dmy)) | (_, Some(date), None | Some(DateOrder::Mdy)) => {
            Ok(date)
        }
        (None, None, _) if text.split(['.', ',']).next().is_some_and(is_day_number) => {
            Err(DateError::DayNumber(text.into()))
        }
        (None, None, _) => Err(DateError::Malformed(text.into())),
        _ => Err(DateError::OtherOrder(text.into())),
    }
}

fn digits(text: &str) -> Option<i64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn read(text: &str, order: DateOrder) -> Option<Timestamp> {
    let text = text.trim().to_lowercase();
    match (digits(&text), text.len()) {
        (Some(seconds), 10) => return Timestamp::from_second(seconds).ok(),
        (Some(milliseconds), 13) => return Timestamp::from_millisecond(milliseconds).ok(),
        _ => {}
    }
    let (time, offset) = match CLOCK.captures(&text) {
        Some(found) => clock(&found)?,
        None => (Time::midnight(), Offset::UTC),
    };
    offset.to_timestamp(day(&CLOCK.replace(&text, " "), order)?.to_datetime(time)).ok()
}

fn clock(found: &regex::Captures) -> Option<(Time, Offset)> {
    let text = |group| found.get(group).map(|part| part.as_str());
    let number = |group| text(group).and_then(|part| part.parse::<i8>().ok()).unwrap_or(0);
    let hour = match text(4) {
        Some(_) if number(1) > 12 => return None,
        Some(half) => number(1) % 12 + if half == "pm" { 12 } else { 0 },
        None => number(1),
    };
    let east = i32::from(number(6)) * 3600 + i32::from(number(7)) * 60;
    let offset = Offset::from_seconds(if text(5) == Some("-") { -east } else { east }).ok()?;
    Some((Time::new(hour, number(2), number(3), 0).ok()?, offset))
}

/// Whether `word` is three or more letters from the start of a name, as `sept` is. `short` and `full`
/// are the `strftime` codes for that kind of name.
fn abbreviates(word: &str, short: &str, full: &str) -> bool {
    let name = BrokenDownTime::parse_prefix(short, word).and_then(|(found, _)| found.to_string(full));
    name.is_ok_and(|name| name.to_lowercase().starts_with(word))
}

/// Picks a `strptime` format by the lengths of the numbers in `text`, whatever stands between them.
fn day(text: &str, order: DateOrder) -> Option<Date> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !abbreviates(word, "%a", "%A"));
    let (months, mut numbers): (Vec<&str>, Vec<&str>) = words.partition(|word| abbreviates(word, "%b", "%B"));
    for number in &mut numbers {
        *number = ["st", "nd", "rd", "th"].iter().find_map(|end| number.strip_suffix(end)).unwrap_or(number);
    }
    let lengths: Vec<usize> = numbers.iter().map(|number| number.len()).collect();
    let format = match (months.len(), &lengths[..], order) {
        (0, [8], _) => "%Y%m%d",
        (0, [4, 1 | 2, 1 | 2], _) => "%Y %m %d",
        (0, [1 | 2, 1 | 2, 4], DateOrder::Dmy) => "%d %m %Y",
        (0, [1 | 2, 1 | 2, 4], DateOrder::Mdy) => "%m %d %Y",
        // 26-03-01 may as well start with its year.
        (0, ..) if text.contains('-') => return None,
        (0, [1 | 2, 1 | 2, 2], DateOrder::Dmy) => "%d %m %y",
        (0, [1 | 2, 1 | 2, 2], DateOrder::Mdy) => "%m %d %y",
        (1, [4, 1 | 2], _) => "%Y %d %b",
        (1, [1 | 2, 4], _) => "%d %Y %b",
        (1, [1 | 2, 2], _) => "%d %y %b",
        _ => return None,
    };
    numbers.extend(months.iter().map(|month| &month[..3]));
    BrokenDownTime::parse(format, numbers.join(" ")).ok()?.to_date().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_usual_spellings() {
        let midnight = [
            "2026-03-14",
            "2026/3/14",
            "20260314",
            "14.03.2026",
            "14/03/2026",
            "3/14/26",
            "14-Mar-26",
            "March 14th, 2026",
            "Sat, 14 MAR 2026",
            "Saturday 2026 Marc. 14",
            "2026-03-14T00:00:00Z",
            "3/14/2026 12:00 AM",
            "1773446400",
        ];
        let evening = [
            "2026-03-14 21:30",
            "2026-03-14T23:30:00.25+02:00",
            "Sat Mar 14 16:30:00 -0500 2026",
            "3/14/2026 9:30:00 PM",
        ];
        for (texts, expected) in [(&midnight[..], "2026-03-14T00:00:00Z"), (&evening, "2026-03-14T21:30:00Z")]
        {
            for text in texts {
                assert_eq!(parse_date(text, None), Ok(expected.parse().unwrap()), "{text}");
            }
        }
    }

    #[test]
    fn refuses_to_guess() {
        for (text, cause) in [
            ("01/02/2026", "1 February or 2 January"),
            ("46095", "day number"),
            ("2026-02-30", "no date"),
            ("26-03-14", "no date"),
            ("2026-03-14 21:30 PST", "no date"),
            ("yesterday", "no date"),
        ] {
            assert!(parse_date(text, None).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn dots_put_the_day_first_unless_an_order_is_known() {
        let day = |text, order| parse_date(text, order).unwrap().strftime("%F").to_string();
        assert_eq!(day("01.02.2026", None), "2026-02-01");
        assert_eq!(day("1. 2. 2026 10:00", None), "2026-02-01");
        assert_eq!(day("01.02.2026", Some(DateOrder::Mdy)), "2026-01-02");
        assert!(parse_date("01/02/2026 10:00:00.5", None).is_err());
    }

    #[test]
    fn one_clear_date_settles_the_column() {
        let order = DateOrder::proven_by(["01/02/2026", "13/02/2026", "2026-01-01"].into_iter());
        assert_eq!(parse_date("01/02/2026", order).unwrap().to_string(), "2026-02-01T00:00:00Z");
        assert_eq!(DateOrder::proven_by(["13/02/2026", "02/13/2026"].into_iter()), None);
    }
}
