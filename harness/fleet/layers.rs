//! A machine's settings, which fall back to the fleet's.

use crate::support::document::{Fields, FileError, Node};
use std::path::{Path, PathBuf};

/// A machine's own table, if it has one, and the fleet's table that it overrides.
#[derive(Clone, Copy)]
pub(super) struct Layers<'a> {
    pub own: Option<Fields<'a>>,
    pub fleet: Fields<'a>,
}

impl<'a> Layers<'a> {
    pub fn own(self, key: &str) -> Option<&'a Node> {
        self.own?.get(key)
    }

    pub fn get(self, key: &str) -> Option<&'a Node> {
        self.own(key).or(self.fleet.get(key))
    }

    /// The fleet's items, then the machine's.
    pub fn both(self, key: &str) -> impl Iterator<Item = &'a Node> {
        [self.fleet.get(key), self.own(key)].into_iter().flatten().flat_map(Node::items)
    }

    pub fn flag(self, key: &str, default: bool) -> Result<bool, FileError> {
        self.get(key).map_or(Ok(default), Node::flag)
    }

    pub fn path(self, key: &str, root: &Path) -> Result<Option<PathBuf>, FileError> {
        self.get(key).map(|node| Ok(root.join(line(node)?))).transpose()
    }
}

/// A string that is safe to put in a command line and in a report.
pub(super) fn line(node: &Node) -> Result<&str, FileError> {
    Some(node.text()?)
        .filter(|text| !text.contains(char::is_control))
        .ok_or_else(|| node.error("expected one line with no control characters"))
}
