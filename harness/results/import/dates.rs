//! Dates as people and spreadsheets write them. One without a zone is in UTC.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use regex::Regex;
use std::sync::LazyLock;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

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
pub fn parse_date(text: &str, order: Option<DateOrder>) -> Result<Timestamp, String> {
    match (read(text, DateOrder::Dmy), read(text, DateOrder::Mdy), order) {
        // With dots the day comes first by custom.
        (Some(dmy), Some(_), None) if CLOCK.replace(&text.to_lowercase(), "").contains('.') => Ok(dmy),
        (Some(dmy), Some(mdy), None) if dmy != mdy => Err(format!(
            "`{text}` could be {} or {}; say which with `--date-order dmy` or `--date-order mdy`",
            dmy.strftime("%-d %B"),
            mdy.strftime("%-d %B")
        )),
        (Some(date), _, None | Some(DateOrder::Dmy)) | (_, Some(date), None | Some(DateOrder::Mdy)) => {
            Ok(date)
        }
        (None, None, _)
            if text.split(['.', ',']).next().is_some_and(|day| day.len() == 5 && digits(day).is_some()) =>
        {
            Err(format!(
                "`{text}` looks like a spreadsheet's day number; format the column as dates and save it again"
            ))
        }
        (None, None, _) => Err(format!("`{text}` is no date; one looks like 2026-03-31 or 2026-03-31 22:15")),
        _ => Err(format!("`{text}` has its day and month the other way round from `--date-order`")),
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

fn day(text: &str, order: DateOrder) -> Option<Date> {
    let among =
        |names: &[&str], word: &str| names.iter().position(|name| word.len() >= 3 && name.starts_with(word));
    let mut named_month = None;
    let mut numbers = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if let Some(month) = among(&MONTHS, word).filter(|_| named_month.is_none()) {
            named_month = Some(month as i64 + 1);
        } else if among(&WEEKDAYS, word).is_none() {
            let word = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
            numbers.push((digits(word)?, word.len()));
        }
    }
    let (year, month, day) = match (named_month, &numbers[..]) {
        (None, &[(packed, 8)]) => (packed / 10_000, packed / 100 % 100, packed % 100),
        (None, &[(year, 4), (month, _), (day, _)]) | (Some(month), &[(year, 4), (day, _)]) => {
            (year, month, day)
        }
        (Some(month), &[(day, _), (year, 2 | 4)]) => (year, month, day),
        // 26-03-01 may as well start with its year.
        (None, &[_, _, (_, 2)]) if text.contains('-') => return None,
        (None, &[(day, _), (month, _), (year, 2 | 4)]) if order == DateOrder::Dmy => (year, month, day),
        (None, &[(month, _), (day, _), (year, 2 | 4)]) => (year, month, day),
        _ => return None,
    };
    let year = if year < 100 { year + 2000 } else { year };
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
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
                assert_eq!(
                    parse_date(text, None).map(|date| date.to_string()).as_deref(),
                    Ok(expected),
                    "{text}"
                );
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
            assert!(parse_date(text, None).unwrap_err().contains(cause), "{text}");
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
