//! Where something stands in a file, and the error that points there.

use crate::support::exit::ExitError;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt::{self, Debug, Display};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How many bytes of a line are quoted on each side of the start of a span.
const QUOTED: usize = 120;

/// A mistake in a file that a user wrote, with its location and the line quoted.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct FileError(String);

impl FileError {
    /// A mistake in a file as a whole.
    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self(format!("{}: {message}", path.display()))
    }
}

impl From<FileError> for ExitError {
    fn from(error: FileError) -> Self {
        Self::usage(error)
    }
}

/// A span of a file's text.
#[derive(Clone)]
pub struct Place {
    file: Arc<(PathBuf, String)>,
    span: Range<usize>,
}

impl Place {
    pub(super) fn start_of(path: &Path, text: String) -> Self {
        Self { file: Arc::new((path.to_owned(), text)), span: 0..0 }
    }

    pub(super) fn text(&self) -> &str {
        &self.file.1
    }

    pub(super) fn moved_to(&self, span: Range<usize>) -> Self {
        Self { file: Arc::clone(&self.file), span }
    }

    /// `file:line:column: message`, and then the line with this span marked.
    pub fn error(&self, message: impl Display) -> FileError {
        let (path, text) = &*self.file;
        let (before, after) = text.split_at(text.floor_char_boundary(self.span.start));
        let line = before.matches('\n').count() + 1;
        let head = before.rsplit('\n').next().unwrap_or_default();
        let tail = after[..after.floor_char_boundary(QUOTED)].lines().next().unwrap_or_default();
        let [left, right] = [&head[head.ceil_char_boundary(head.len().saturating_sub(QUOTED))..], tail]
            .map(|side| side.replace(char::is_control, " "));
        let mark =
            AnnotationKind::Primary.span(left.len()..left.len() + right.floor_char_boundary(self.span.len()));
        let snippet = Snippet::source(left + &right).line_start(line).annotation(mark);
        let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        FileError(format!("{}:{line}:{}: {message}\n{excerpt}", path.display(), head.chars().count() + 1))
    }

    /// Attaches this place to a parsed value, or to its error.
    pub fn attach<T>(&self, parsed: Result<T, impl Display>) -> Result<At<T>, FileError> {
        parsed.map(|value| At { value, place: self.clone() }).map_err(|message| self.error(message))
    }
}

/// Leaves out the text of the file.
impl Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.span.fmt(f)
    }
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct At<T> {
    pub value: T,
    pub place: Place,
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn an_excerpt_is_short_and_printable(
        text in "[a 語\t\n\x1b\u{9b}\u{200b}]{0,9}(a{900}|語{900}|\u{200b}{900})?[a語\n]{0,3}",
        start in proptest::prop_oneof![0..20_usize, 0..3000_usize],
        length in proptest::prop_oneof![0..4_usize, 0..3000_usize],
    ) {
        let error = Place::start_of("f".as_ref(), text).moved_to(start..start + length).error("bad").0;
        assert!(error.lines().next().unwrap().ends_with(": bad") && error.len() < 700, "{error}");
        assert!(!error.replace('\n', "").contains(char::is_control), "{error:?}");
    }
}
