//! Where something stands in a file, and the error that points there.

use crate::support::exit::ExitError;
use std::fmt::{self, Debug, Display};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The widest quotation of a line in a message.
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

    pub fn error(&self, message: impl Display) -> FileError {
        let (path, text) = &*self.file;
        let (before, after) = text.split_at(text.floor_char_boundary(self.span.start));
        let line = before.matches('\n').count() + 1;
        let head: Vec<char> = before.rsplit('\n').next().unwrap_or_default().chars().collect();
        let shown = &head[head.len().saturating_sub(QUOTED / 2)..];
        let tail = after.chars().take_while(|c| *c != '\n').take(QUOTED - shown.len());
        let marked = tail.clone().count().min(self.span.len()).max(1);
        let quote: String =
            shown.iter().copied().chain(tail).map(|c| if c.is_control() { ' ' } else { c }).collect();
        FileError(format!(
            "{}:{line}:{}: {message}\n{line:>5} | {quote}\n      | {}{}",
            path.display(),
            head.len() + 1,
            " ".repeat(shown.len()),
            "^".repeat(marked)
        ))
    }

    /// Attaches this place to a value, or to the message that stands in its stead.
    pub fn holding<T>(&self, parsed: Result<T, impl Display>) -> Result<At<T>, FileError> {
        parsed.map(|value| At { value, place: self.clone() }).map_err(|message| self.error(message))
    }
}

/// Prints no position, so that two declarations print alike when they say the same.
impl Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("_")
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
