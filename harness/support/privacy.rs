//! Keeps the user's name out of records and reports.

use std::path::PathBuf;
use std::sync::LazyLock;

/// Shortens paths under the current folder and the home folder, which would give the user's name away.
pub fn anonymise(text: &str) -> String {
    static FOLDERS: LazyLock<[(Option<PathBuf>, &str); 2]> =
        LazyLock::new(|| [(std::env::current_dir().ok(), ""), (std::env::home_dir(), "~/")]);
    FOLDERS.iter().fold(text.to_owned(), |text, (folder, short)| match folder {
        Some(folder) if folder.parent().is_some() => {
            shorten(&text, &folder.join("").to_string_lossy(), short)
        }
        _ => text,
    })
}

/// Replaces `folder` only where a path starts with it.
fn shorten(text: &str, folder: &str, short: &str) -> String {
    let mut shortened = String::new();
    for (index, piece) in text.split(folder).enumerate() {
        if index > 0 {
            shortened += if ends_inside_path(&shortened) { folder } else { short };
        }
        shortened += piece;
    }
    shortened
}

/// Whether `text` ends in the middle of a path. A compiler flag, like the `-I` of `-I/home/me`, does not count.
fn ends_inside_path(text: &str) -> bool {
    let before_word = text.trim_end_matches(|c: char| c.is_alphanumeric() || "._-".contains(c));
    let word = &text[before_word.len()..];
    !word.is_empty() && (before_word.ends_with('/') || !word.starts_with('-'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn shortens_only_at_the_start_of_a_path() {
        let text = "/home/me/k.hip:3: see /backup/home/me/k.hip";
        assert_eq!(super::shorten(text, "/home/me/", "~/"), "~/k.hip:3: see /backup/home/me/k.hip");
        let flags = "-I/home/me/include ../home/me/k.hip";
        assert_eq!(super::shorten(flags, "/home/me/", "~/"), "-I~/include ../home/me/k.hip");
    }
}
