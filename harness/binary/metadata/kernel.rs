//! One kernel in built code.

use crate::model::record::Resources;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// Its mangled name.
    pub symbol: String,
    pub parameter_sizes: Vec<usize>,
    /// The lanes in each of its waves, where the code says.
    pub wave: Option<u32>,
    pub resources: Resources,
    /// Where each argument goes, those that the runtime adds included. Only AMD's code says.
    pub arguments: Vec<Argument>,
    /// The most threads in a block that it was built for.
    pub largest_block: Option<u32>,
    /// The symbol of its descriptor.
    pub descriptor: String,
    /// The formats that a buffered `printf` in its code object refers to.
    pub printf_formats: Arc<[String]>,
}

/// One field of a kernel's arguments.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Argument {
    #[serde(rename = ".offset", default)]
    pub offset: usize,
    #[serde(rename = ".size")]
    pub size: usize,
    /// Such as `by_value` or `hidden_block_count_x`.
    #[serde(rename = ".value_kind")]
    pub kind: String,
}

impl Argument {
    /// Whether the runtime fills it in.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }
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
