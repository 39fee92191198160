//! The addresses of commits, and of ranges of them, on the project's forge.

use crate::support::document::{FileError, Node};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Forge {
    /// With a hole for `{commit}`.
    commit: String,
    /// With holes for `{old}` and `{new}`.
    range: String,
}

impl Forge {
    /// Takes the repository's address, or a table of both patterns.
    pub fn read(node: &Node) -> Result<Self, FileError> {
        if node.as_text().is_some() {
            let home = address(node, &[])?;
            let home = home.trim_end_matches('/').trim_end_matches(".git");
            return Ok(Self {
                commit: format!("{home}/commit/{{commit}}"),
                range: format!("{home}/compare/{{old}}...{{new}}"),
            });
        }
        let fields = node.fields(&["commit", "range"])?;
        Ok(Self {
            commit: address(fields.require("commit")?, &["{commit}"])?,
            range: address(fields.require("range")?, &["{old}", "{new}"])?,
        })
    }

    pub fn commit(&self, commit: &str) -> Option<String> {
        Some(self.commit.replace("{commit}", hash(commit)?))
    }

    pub fn range(&self, old: &str, new: &str) -> Option<String> {
        Some(self.range.replace("{old}", hash(old)?).replace("{new}", hash(new)?))
    }
}

fn address(node: &Node, holes: &[&str]) -> Result<String, FileError> {
    let text = node.text()?.trim();
    let rest = ["https://", "http://"].iter().find_map(|scheme| text.strip_prefix(scheme));
    let rest =
        rest.ok_or_else(|| node.error("expected the address of a web page, which starts with https://"))?;
    if rest.split('/').next().is_some_and(|host| host.contains('@')) {
        return Err(node.error("this address holds a user name or a token, which the site would publish"));
    }
    match holes.iter().find(|hole| !text.contains(**hole)) {
        Some(hole) => Err(node.error(format_args!("this address needs a {hole} in it"))),
        None => Ok(text.to_owned()),
    }
}

/// The hash in a record's `commit`, if it is one.
pub fn hash(commit: &str) -> Option<&str> {
    Some(commit.trim_end_matches("-dirty"))
        .filter(|hash| hash.len() >= 4 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
