//! Pieces of messages: numbers with their nouns, and the nearest valid word.

/// How many choices a message lists before it gives only the nearest.
const LISTED: usize = 24;

/// Such as `1 case` or `3 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A word that is none of the valid ones. It prints as [`unknown`] does.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{}", unknown(.what, .word, .valid))]
pub struct UnknownWord {
    what: &'static str,
    word: String,
    valid: Vec<String>,
}

impl UnknownWord {
    pub fn new(what: &'static str, word: &str, valid: impl IntoIterator<Item: ToString>) -> Self {
        Self { what, word: word.to_owned(), valid: valid.into_iter().map(|v| v.to_string()).collect() }
    }
}

/// Says that `word` is no valid `what`, and names the nearest of `valid`.
pub fn unknown<S: AsRef<str>>(what: &str, word: &str, valid: impl IntoIterator<Item = S>) -> String {
    let valid: Vec<String> = valid.into_iter().map(|v| v.as_ref().to_owned()).collect();
    let lower = word.to_lowercase();
    let nearest = valid
        .iter()
        .map(|choice| (strsim::damerau_levenshtein(&lower, &choice.to_lowercase()), choice))
        .min_by_key(|(distance, _)| *distance);
    match nearest {
        None => format!("unknown {what} `{word}`"),
        Some((distance, choice)) if distance <= word.len().div_ceil(3) || valid.len() > LISTED => {
            format!("unknown {what} `{word}`; did you mean `{choice}`?")
        }
        Some((_, choice)) => {
            format!("unknown {what} `{word}`; the nearest is `{choice}` (valid: {})", valid.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::unknown;

    #[test]
    fn names_the_nearest_word() {
        let valid = ["matmul", "softmax", "sum"];
        assert_eq!(
            unknown("reference", "matmull", valid),
            "unknown reference `matmull`; did you mean `matmul`?"
        );
        assert!(unknown("reference", "zzzzzzzz", valid).ends_with("(valid: matmul, softmax, sum)"));
        assert_eq!(unknown("name", "x", [""; 0]), "unknown name `x`");
    }
}
