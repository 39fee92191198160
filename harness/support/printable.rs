//! Makes text from programs, suites, records and file names safe to show.

use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// A sequence that sets a colour or moves the cursor. It holds no text, so it can go without a trace.
static SEQUENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;:?]*[A-Za-z]").expect("a valid pattern"));

/// Words as wavecheck paints them: bold, dim, red, green or yellow, and then reset.
static PAINTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\x1b\[(?:1|2|31|32|33)m)+[ -~]*\x1b\[0m").expect("a valid pattern"));

/// Whether a terminal would obey `c`, or XML would refuse it. Line feeds and tabs do no harm.
pub fn is_unprintable(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || c == '\u{fffe}' || c == '\u{ffff}'
}

/// `text` with no colours, and with `�` for each other character that is unprintable.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    SEQUENCE.replace_all(text, "").replace("\r\n", "\n").replace(is_unprintable, "\u{fffd}").into()
}

/// Like [`printable`], for a name that must stay on its line.
pub fn printable_line(text: &str) -> String {
    printable(text).replace('\t', "    ").replace('\n', "\u{fffd}")
}

/// Like [`printable`], but it keeps wavecheck's own colours.
pub fn printable_in_colour(text: &str) -> String {
    let (mut shown, mut end) = (String::new(), 0);
    for painted in PAINTED.find_iter(text) {
        shown.extend([&*printable(&text[end..painted.start()]), painted.as_str()]);
        end = painted.end();
    }
    shown + &printable(&text[end..])
}

/// The same JSON, with an escape for each unprintable character that JSON lets a string hold.
pub fn printable_json(json: String) -> String {
    static BARE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\x7f-\x9f\x{fffe}\x{ffff}]").expect("a valid pattern"));
    let escape = |found: &regex::Captures| -> String {
        found[0].encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect()
    };
    if json.is_ascii() && !json.contains('\x7f') {
        json
    } else {
        BARE.replace_all(&json, escape).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_left_for_a_terminal_to_obey_and_no_text_is_lost() {
        for (text, expected) in [
            ("a\tb\r\nµs\n", "a\tb\nµs\n"),
            ("\x1b[2J\x1b[1;35mloud\x1b[m", "loud"),
            ("\x1b]0;title\nFAIL", "�]0;title\nFAIL"),
            ("FAIL\rpass\x08\x07\x7f", "FAIL�pass���"),
            ("\u{9b}2J\u{ffff}", "�2J�"),
            ("\x1b\x1b[0m[2J", "�[2J"),
            ("\x1b[8mhidden\x1b[0m", "hidden"),
            ("\x1b[32mnever reset", "never reset"),
        ] {
            assert_eq!(printable(text), expected);
            assert_eq!(printable_in_colour(text), expected);
        }
        assert_eq!(printable_line("a\npass"), "a�pass");
    }

    #[test]
    fn our_own_colours_survive() {
        let word = console::style("NOT-RUN").red().bold().force_styling(true).to_string();
        assert_eq!(printable_in_colour(&format!("\x1bc{word} \x1b[2Ja")), format!("�c{word} a"));
    }

    #[test]
    fn json_keeps_its_value() {
        let text = "µ\x1b\x7f\u{9b}\\\u{ffff}";
        let json = printable_json(serde_json::to_string(text).unwrap());
        assert!(!json.contains(is_unprintable), "{json:?}");
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
