//! The generations of AMD's instruction set that can be emulated.

use crate::model::chip::Processor;

/// In the order of the columns of `instructions.csv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Cdna2,
    Cdna3,
    Rdna2,
    Rdna3,
    Rdna4,
}

impl Family {
    pub const ALL: [Self; 5] = [Self::Cdna2, Self::Cdna3, Self::Rdna2, Self::Rdna3, Self::Rdna4];

    /// The members of a generic target share a family. gfx950 is left out, since its FP8 differs from gfx942's.
    pub fn of(processor: &Processor) -> Option<Self> {
        match (processor.name.as_str(), processor.generic.as_deref().unwrap_or(&processor.name)) {
            ("gfx90a", _) => Some(Self::Cdna2),
            ("gfx942" | "gfx9-4-generic", _) => Some(Self::Cdna3),
            (_, "gfx10-3-generic") => Some(Self::Rdna2),
            (_, "gfx11-generic") => Some(Self::Rdna3),
            (_, "gfx12-generic") => Some(Self::Rdna4),
            _ => None,
        }
    }

    pub fn is_cdna(self) -> bool {
        self <= Self::Cdna3
    }
}
