//! Splits preprocessed C++ into just enough tokens to find declarations and calls in it.

use std::borrow::Cow;
use std::ops::Range;

/// A word, a literal, a pragma, or one character of punctuation.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Its offset in the preprocessed text.
    pub start: usize,
    /// As its line marker spells it.
    file: &'a str,
    pub line: u32,
    /// It comes from a system header.
    pub system: bool,
}

impl<'a> Token<'a> {
    /// A line marker is a C string, in which clang writes whatever is not ASCII in octal.
    pub fn file(&self) -> Cow<'a, str> {
        if !self.file.contains('\\') {
            return self.file.into();
        }
        let (mut name, mut rest) = (Vec::new(), self.file.as_bytes());
        while let Some((byte, after)) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                Some(((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after))
            }
            [b'\\', b't', after @ ..] => Some((b'\t', after)),
            [b'\\', b'n', after @ ..] => Some((b'\n', after)),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => Some((*byte, after)),
            [] => None,
        } {
            name.push(byte);
            rest = after;
        }
        String::from_utf8_lossy(&name).into_owned().into()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_') && !self.text.ends_with('"')
    }
}

pub fn split(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut next = Token { text: "", start: 0, file: "", line: 1, system: false };
    while let Some(&byte) = source.as_bytes().get(next.start) {
        if byte.is_ascii_whitespace() {
            next.line = next.line.wrapping_add(u32::from(byte == b'\n'));
            next.start += 1;
            continue;
        }
        let rest = &source[next.start..];
        next.text = &rest[..length(rest)];
        match line_marker(next.text) {
            // The marker's own newline is still to come.
            Some((line, file, system)) => {
                (next.line, next.file, next.system) = (line.wrapping_sub(1), file, system)
            }
            None => tokens.push(next),
        }
        next.start += next.text.len();
    }
    tokens
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            _ if depth == 0 => return None,
            ")" | "]" | "}" if depth == 1 => return Some(index),
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Reads `# 12 "file" 1 3`.
fn line_marker(text: &str) -> Option<(u32, &str, bool)> {
    let (line, rest) = text.strip_prefix("# ")?.split_once(" \"")?;
    let (file, flags) = rest.rsplit_once('"')?;
    Some((line.parse().ok()?, file, flags.contains('3')))
}

/// The length of the token that `rest` starts with.
fn length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let mut end = 1;
    match bytes[0] {
        b'#' => end = rest.find('\n').unwrap_or(rest.len()),
        quote @ (b'"' | b'\'') => {
            while end < bytes.len() && bytes[end] != quote && bytes[end] != b'\n' {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end = bytes.len().min(end + 1);
        }
        first if in_word(first) => {
            while end < bytes.len() && (in_word(bytes[end]) || first.is_ascii_digit() && bytes[end] == b'\'')
            {
                end += 1;
            }
            if ["R", "LR", "uR", "UR", "u8R"].contains(&&rest[..end]) {
                end += raw_string_length(&rest[end..]).unwrap_or(0);
            }
        }
        _ => {}
    }
    end
}

fn raw_string_length(rest: &str) -> Option<usize> {
    let (delimiter, _) = rest.strip_prefix('"')?.split_once('(')?;
    let close = format!("){delimiter}\"");
    Some(rest.find(&close)? + close.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_literals_whole_and_follows_line_markers() {
        let tokens =
            split("# 7 \"a.h\" 1 3\nf(\"x\\\" asm\", '\"', 1'000);\n# 2 \"k.hip\"\n\nR\"-(a\")-\" b");
        let texts: Vec<&str> = tokens.iter().map(|token| token.text).collect();
        assert_eq!(
            texts,
            ["f", "(", "\"x\\\" asm\"", ",", "'\"'", ",", "1'000", ")", ";", "R\"-(a\")-\"", "b"]
        );
        let place = |index: usize| (tokens[index].file, tokens[index].line, tokens[index].system);
        assert_eq!([place(0), place(10)], [("a.h", 7, true), ("k.hip", 3, false)]);
        assert_eq!((closing(&tokens, 1), closing(&tokens, 0)), (Some(7), None));
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_token_is_where_it_says(text in "[\"'\\\\R(é)#1 \na]{0,24}") {
            for token in split(&text) {
                assert_eq!(&text[token.span()], token.text);
            }
        }
    }

    #[test]
    fn reads_a_file_name_as_either_compiler_escapes_it() {
        for marker in [r#"# 1 "/caf\303\251/\"a\\b\".h""#, r#"# 1 "/café/\"a\\b\".h""#] {
            assert_eq!(split(&format!("{marker}\nx"))[0].file(), r#"/café/"a\b".h"#);
        }
    }
}
