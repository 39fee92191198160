//! Words as a shell reads them back.

use super::privacy::anonymise;
use std::path::Path;

/// `word`, in quotes if a shell would otherwise change it.
pub fn quoted(word: &str) -> String {
    // shlex quotes `=` and `,` too, which every case id has.
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=/,.:+@%".contains(c)) {
        return word.to_owned();
    }
    // sbatch refuses a script that has a carriage return.
    let quote = |piece| shlex::Quoter::new().allow_nul(true).quote(piece).unwrap_or_default();
    word.split('\r').map(quote).collect::<Vec<_>>().join("$'\\r'")
}

/// A command line.
pub fn words(words: &[String]) -> String {
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

/// A path as one word, shortened so that it does not give the user's name away.
pub fn path(path: &Path) -> String {
    let short = anonymise(&path.join("").to_string_lossy());
    let tidy = |text: &str| {
        quoted(match text.trim_end_matches('/') {
            "" if text.is_empty() => ".",
            "" => "/",
            trimmed => trimmed,
        })
    };
    // The shell expands `~` only outside quotes.
    short.strip_prefix("~/").map_or_else(|| tidy(&short), |rest| format!("~/{}", tidy(rest)))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_shell_reads_each_word_back_as_it_was(words in proptest::collection::vec("[ -~\r\n\té]{0,12}", 1..20)) {
            let script = format!("printf '%s\\0' {}", super::words(&words));
            let output = Command::new("bash").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), words.join("\0") + "\0");
        }
    }
}
