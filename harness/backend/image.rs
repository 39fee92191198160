//! What verification asks of a back end.

use crate::model::status::Fault;
use std::ops::Range;

/// The host's copy of one device allocation: a buffer between two guard zones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub bytes: Vec<u8>,
    /// Where the buffer lies in `bytes`. It starts on a multiple of 256.
    pub buffer: Range<usize>,
}

/// A variant that is built, checked against its declared signature, and ready to run.
pub trait Subject {
    /// Copies `images` (one for each of `Problem::buffers`) to the device whole, runs `prepare`,
    /// clears the `zero` buffers, runs the launches, and copies every image back whole.
    ///
    /// A back end that chooses the order in which waves run derives it from `seed`.
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault>;
}
