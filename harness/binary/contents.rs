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
    /// It has a bundle of a newer version than can be read, so its list of targets is incomplete.
    pub has_newer_bundle: bool,
    pub debug_only: bool,
}

impl Contents {
    /// Notes that part of the file is not checked.
    pub fn mark_unchecked(&mut self, reason: impl Display) {
        self.unchecked.get_or_insert_with(|| reason.to_string());
    }

    /// Notes a bundle that is known by its first bytes, and whose version cannot be read.
    pub fn mark_newer_bundle(&mut self, reason: impl Display) {
        self.has_newer_bundle = true;
        self.mark_unchecked(reason);
    }
}
