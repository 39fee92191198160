//! Where an allocation's bytes are kept.

use std::sync::Arc;

/// Memory that belongs to someone else, such as a program on the virtual card.
pub trait Lent: Send + Sync {
    /// Its bytes, if this process can address them.
    fn direct(&self) -> Option<&[u8]>;
    fn read(&self, offset: usize, into: &mut [u8]);
    fn write(&self, offset: usize, from: &[u8]);
}

pub(super) enum Bytes {
    Own(Vec<u8>),
    Lent(Arc<dyn Lent>),
}

impl Bytes {
    #[inline(always)]
    pub fn direct(&self) -> Option<&[u8]> {
        match self {
            Self::Own(bytes) => Some(bytes),
            Self::Lent(lent) => lent.direct(),
        }
    }

    pub fn read(&self, offset: usize, into: &mut [u8]) {
        match self {
            Self::Own(bytes) => into.copy_from_slice(&bytes[offset..][..into.len()]),
            Self::Lent(lent) => lent.read(offset, into),
        }
    }

    pub fn write(&mut self, offset: usize, from: &[u8]) {
        match self {
            Self::Own(bytes) => bytes[offset..][..from.len()].copy_from_slice(from),
            Self::Lent(lent) => lent.write(offset, from),
        }
    }
}
