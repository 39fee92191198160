//! The name of a data file, which may differ from case to case, as `y-{m}.npy` does.

use super::context::{children, existing_file};
use super::{Expr, Template};
use crate::support::document::{At, FileError, Node};
use regex::Regex;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct FileName {
    folder: PathBuf,
    /// The text around the holes, so one more than there are of those.
    pieces: Vec<String>,
    pub holes: Vec<At<Expr>>,
}

impl FileName {
    pub(super) fn read(node: &Node, folder: &Path) -> Result<Self, FileError> {
        let (text, folder) = (node.text()?, folder.to_owned());
        // A file may really have a brace in its name.
        if !text.contains('{') || folder.join(text).is_file() {
            existing_file(node, &folder)?;
            return Ok(Self { folder, pieces: vec![text.to_owned()], holes: Vec::new() });
        }
        let (pieces, holes): (_, Vec<_>) = node.parsed(Template::parse)?.value.pieces.into_iter().unzip();
        let holes =
            holes.into_iter().flatten().map(|value| At { value, place: node.place.clone() }).collect();
        Ok(Self { folder, pieces, holes })
    }

    /// The path with `values` in the holes.
    pub fn with(&self, values: &[String]) -> PathBuf {
        let values = values.iter().map(String::as_str).chain([""]);
        self.folder.join(
            self.pieces.iter().zip(values).flat_map(|(piece, value)| [piece, value]).collect::<String>(),
        )
    }

    /// Every file that it can name.
    pub fn files(&self) -> Vec<PathBuf> {
        const HOLE: &str = "\0";
        let step = |folders: Vec<PathBuf>, part: &std::ffi::OsStr| match part
            .to_str()
            .filter(|part| part.contains(HOLE))
        {
            None => folders.iter().map(|folder| folder.join(part)).collect(),
            Some(part) => {
                let pattern = Regex::new(&format!("/{}$", regex::escape(part).replace(HOLE, "[^/]*")));
                let fits = |path: &PathBuf| {
                    pattern.as_ref().is_ok_and(|pattern| pattern.is_match(&path.to_string_lossy()))
                };
                folders.iter().flat_map(|folder| children(folder).unwrap_or_default()).filter(fits).collect()
            }
        };
        Path::new(&self.pieces.join(HOLE)).iter().fold(vec![self.folder.clone()], step)
    }
}
