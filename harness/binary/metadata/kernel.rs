//! One kernel in built code.

use crate::model::record::Resources;

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// Its mangled name.
    pub symbol: String,
    pub parameter_sizes: Vec<usize>,
    /// The lanes in each of its waves, where the code says.
    pub wave: Option<u32>,
    pub resources: Resources,
}

/// Why the list of kernels cannot be read.
#[derive(Debug, thiserror::Error)]
pub(super) enum MetadataError {
    #[error(transparent)]
    Elf(#[from] object::Error),
    #[error(transparent)]
    Note(#[from] rmp_serde::decode::Error),
    #[error("it has none, or that of code object version 2")]
    NoNote,
}
