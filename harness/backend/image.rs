//! A buffer as it travels between the host and a back end.

use std::ops::Range;

/// The host's copy of one device allocation: a buffer between two guard zones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub bytes: Vec<u8>,
    /// Where the buffer lies in `bytes`. It starts on a multiple of 256.
    pub buffer: Range<usize>,
}
