//! Formats a device `printf`. Each argument takes eight bytes, and a string its own bytes, padded to eight.

use super::mailbox::word;
use regex::bytes::{Captures, Regex};
use std::sync::LazyLock;

static CONVERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%([-+ #0]*)(\*|[0-9]+)?(?:\.(\*|[0-9]*))?(hh|h|ll|l|j|z|t|L)?([%csdiouxXpfFeEgGaA])")
        .expect("a valid pattern")
});

/// A larger width or precision is taken as this one.
const WIDEST: usize = 4096;

/// Takes a string, its terminator and its padding from the front of `bytes`.
pub(super) fn take_string<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let text = bytes.split(|byte| *byte == 0).next().unwrap_or_default();
    *bytes = bytes.get((text.len() + 1).next_multiple_of(8)..).unwrap_or_default();
    text
}

/// A conversion that has no argument left stays as it was written.
pub(super) fn format(template: &[u8], mut arguments: &[u8]) -> Vec<u8> {
    let replace = |found: &Captures| convert(found, &mut arguments).unwrap_or_else(|| found[0].to_vec());
    CONVERSION.replace_all(template, replace).into_owned()
}

fn convert(found: &Captures, arguments: &mut &[u8]) -> Option<Vec<u8>> {
    let (has, letter) = (|flag: u8| found[1].contains(&flag), found[5][0]);
    let mut number = |group: usize| match found.get(group)?.as_bytes() {
        b"*" => Some(i64::from(word(arguments.split_off(..8)?) as i32)),
        digits => Some(digits.iter().fold(0, |all, digit| (10 * all + i64::from(digit - b'0')).min(1 << 32))),
    };
    let width = number(2).unwrap_or(0);
    let precision = number(3).and_then(|count| usize::try_from(count).ok()).map(|count| count.min(WIDEST));
    let sign = |is_negative: bool| match is_negative {
        true => "-",
        false if has(b'+') => "+",
        false if has(b' ') => " ",
        false => "",
    };
    let (prefix, mut body, takes_zeros): (String, Vec<u8>, bool) = match letter {
        b'%' => return Some(b"%".to_vec()),
        _ if arguments.is_empty() => return None,
        b's' => {
            let text = take_string(arguments);
            (String::new(), text[..text.len().min(precision.unwrap_or(usize::MAX))].to_vec(), false)
        }
        b'c' => (String::new(), vec![word(arguments.split_off(..8)?) as u8], false),
        b'p' => ("0x".to_owned(), format!("{:x}", word(arguments.split_off(..8)?)).into(), false),
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
            let unused = match found.get(4).map(|length| length.as_bytes()) {
                Some(b"hh") => 56,
                Some(b"h") => 48,
                None => 32,
                Some(_) => 0,
            };
            let bits = word(arguments.split_off(..8)?) << unused;
            let (signed, value) = (bits.cast_signed() >> unused, bits >> unused);
            let (prefix, digits) = match letter {
                b'd' | b'i' => (sign(signed < 0), signed.unsigned_abs().to_string()),
                b'u' => ("", value.to_string()),
                b'o' => ("", format!("{}{value:o}", if has(b'#') && value != 0 { "0" } else { "" })),
                _ => (if has(b'#') && value != 0 { "0x" } else { "" }, format!("{value:x}")),
            };
            let digits = if value == 0 && precision == Some(0) { "" } else { &digits };
            (prefix.to_owned(), format!("{digits:0>0$}", precision.unwrap_or(0)).into(), precision.is_none())
        }
        _ => {
            let value = f64::from_bits(word(arguments.split_off(..8)?));
            let style = letter.to_ascii_lowercase();
            let base = if style == b'a' && value.is_finite() { "0x" } else { "" };
            let digits = float(value.abs(), style, precision, has(b'#'));
            (sign(value.is_sign_negative()).to_owned() + base, digits.into(), value.is_finite())
        }
    };
    let room = (width.unsigned_abs() as usize).min(WIDEST).saturating_sub(prefix.len() + body.len());
    let (spaces, zeros) = (vec![b' '; room], vec![b'0'; room]);
    body = match has(b'-') || width < 0 {
        true => [prefix.as_bytes(), &body, &spaces].concat(),
        false if has(b'0') && takes_zeros => [prefix.as_bytes(), &zeros, &body].concat(),
        false => [&spaces, prefix.as_bytes(), &body].concat(),
    };
    Some(if letter.is_ascii_uppercase() { body.to_ascii_uppercase() } else { body })
}

/// `value` has no sign. With `keeps_point`, the point and trailing zeros stay.
fn float(value: f64, style: u8, precision: Option<usize>, keeps_point: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.to_owned();
    }
    let scientific = |places: usize| {
        let text = format!("{value:.places$e}");
        let (digits, exponent) = text.split_once('e').expect("it has an exponent");
        (digits.to_owned(), exponent.parse::<i64>().expect("an exponent is a number"))
    };
    let with_exponent = |(digits, exponent): (String, i64)| (digits, format!("e{exponent:+03}"));
    let places = precision.unwrap_or(6);
    let (mut digits, suffix) = match style {
        b'f' => (format!("{value:.places$}"), String::new()),
        b'e' => with_exponent(scientific(places)),
        b'g' => match scientific(places.max(1) - 1) {
            (_, exponent) if (-4..places.max(1) as i64).contains(&exponent) => {
                (format!("{value:.0$}", (places.max(1) as i64 - 1 - exponent) as usize), String::new())
            }
            other => with_exponent(other),
        },
        _ => hexadecimal(value, precision),
    };
    let trims = style == b'g' && !keeps_point || style == b'a' && precision.is_none();
    if trims && digits.contains('.') {
        digits = digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    }
    digits.clone() + if keeps_point && !digits.contains('.') { "." } else { "" } + &suffix
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let (field, places) = ((value.to_bits() >> 52) as i64, precision.unwrap_or(13));
    let exponent = if value == 0.0 { 0 } else { field.max(1) - 1023 };
    let (significand, kept) =
        (value.to_bits() & ((1 << 52) - 1) | u64::from(field != 0) << 52, places.min(13));
    let rounded = (significand as f64 / (1u64 << (52 - 4 * kept)) as f64).round_ties_even() as u64;
    let mut digits = format!("{rounded:0>0$x}", kept + 1) + &"0".repeat(places - kept);
    if places > 0 {
        digits.insert(1, '.');
    }
    (digits, format!("p{exponent:+}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(template: &str, words: &[u64]) -> String {
        let arguments: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        String::from_utf8(format(template.as_bytes(), &arguments)).unwrap()
    }

    #[test]
    fn formats_integers_as_c_does() {
        let minus = u64::from(-42i32 as u32);
        assert_eq!(printed("%d %u %ld %hhd %05d", &[minus; 5]), "-42 4294967254 4294967254 -42 -0042");
        assert_eq!(
            printed("%#x %#X %#o %+.4d|%-4d|%c", &[255, 255, 8, 7, 7, 65]),
            "0xff 0XFF 010 +0007|7   |A"
        );
        assert_eq!(printed("%*d|%.0d|%p 100%%", &[-3i64 as u64, 1, 0, 16]), "1  ||0x10 100%");
    }

    #[test]
    fn formats_floats_as_c_does() {
        for (template, value, expected) in [
            ("%f", 1.5, "1.500000"),
            ("%08.2f", -2.125, "-0002.12"),
            ("%#.0f", 3.0, "3."),
            ("%.2E", 12345.0, "1.23E+04"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 0.00001234, "1.234e-05"),
            ("%#.3g", 0.5, "0.500"),
            ("%g", 0.0, "0"),
            ("%a", 3.0, "0x1.8p+1"),
            ("%.1a", 0.1, "0x1.ap-4"),
            ("%05f", f64::NEG_INFINITY, " -inf"),
        ] {
            assert_eq!(printed(template, &[value.to_bits()]), expected, "{template}");
        }
    }

    #[test]
    fn takes_strings_in_place_and_leaves_what_has_no_argument() {
        let words = [word(b"12345678"), 0, word(b"abc"), 5];
        assert_eq!(printed("%s|%5.2s|%d|%d|%n", &words), "12345678|   ab|5|%d|%n");
        assert_eq!(printed("%99999999999999999999d", &[1]).len(), WIDEST);
    }
}
