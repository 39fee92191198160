//! The keys of `wavecheck.toml` that say how a history is reported.

use super::acceptance::Acceptance;
use super::forge::Forge;
use crate::support::document::{Fields, FileError, Node};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Machines that need report no more.
    pub(super) retired: Vec<String>,
    pub(super) forge: Option<Forge>,
    pub(super) accepted: Vec<Acceptance>,
}

impl Settings {
    /// `fields` are those at the top of the file.
    pub fn read(fields: Fields) -> Result<Self, FileError> {
        Ok(Self {
            retired: fields.optional("retired", Node::texts)?.unwrap_or_default(),
            forge: fields.optional("forge", Forge::read)?,
            accepted: fields.each("accept", Acceptance::read)?,
        })
    }
}
