//! What the reader of each format adds its findings to.

use super::bundle::Bundle;
use crate::model::chip::TargetId;
use std::fmt::Display;

/// The device code that was found in a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    pub bundles: Vec<Bundle>,
    /// Code objects that are in no bundle.
    pub loose: Vec<TargetId>,
    /// The first reason for which some of the file could not be judged.
    pub unchecked: Option<String>,
    pub debug_only: bool,
}

impl Contents {
    /// Notes that part of the file is not checked.
    pub fn mark_unchecked(&mut self, reason: impl Display) {
        self.unchecked.get_or_insert_with(|| reason.to_string());
    }
}
