//! One kernel in built code.

use crate::model::record::Resources;

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// Its mangled name.
    pub symbol: String,
    pub parameter_sizes: Vec<usize>,
    pub resources: Resources,
}
