//! A buffer as it travels between the host and a back end.

use crate::model::status::Fault;
use crate::support::pages::Pages;
use std::ops::Range;

/// The host's copy of one device allocation: a buffer between two guard zones.
///
/// Only its *segments* hold anything. Most images are one segment. One with huge gaps between its rows leaves out the
/// middle of each gap, which then takes no host memory. A back end allocates `bytes.len()` and copies the segments.
#[derive(Debug)]
pub struct Image {
    /// As long as the allocation. Touch only the segments, or the pages between them take memory too.
    pub bytes: Pages,
    /// Where the buffer lies in `bytes`. It starts on a multiple of 256.
    pub buffer: Range<usize>,
    /// Where the segments lie in `bytes`, in order. They hold every element and both guard zones.
    pub segments: Vec<Range<usize>>,
}

impl Image {
    /// An image that ends with its last segment. It may hold anything until its segments are written.
    pub fn new(buffer: Range<usize>, segments: Vec<Range<usize>>) -> Result<Self, Fault> {
        let size = segments.last().map_or(0, |last| last.end);
        let mapped = if segments.len() == 1 { Pages::dense(size) } else { Pages::sparse(size) };
        let bytes = mapped.map_err(|error| {
            Fault::error(format!("cannot map {size} bytes of host memory for a buffer: {error}"))
        })?;
        Ok(Self { bytes, buffer, segments })
    }

    /// The buffer's bytes, from its first element to its last.
    pub fn span(&self) -> &[u8] {
        &self.bytes[self.buffer.clone()]
    }

    /// Each segment's offset in the allocation, and its bytes.
    pub fn stored(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.segments.iter().map(|segment| (segment.start, &self.bytes[segment.clone()]))
    }

    /// Has `fill` overwrite each segment, given its offset in the allocation.
    pub fn store<E>(&mut self, mut fill: impl FnMut(usize, &mut [u8]) -> Result<(), E>) -> Result<(), E> {
        self.segments.iter().try_for_each(|segment| fill(segment.start, &mut self.bytes[segment.clone()]))
    }

    /// The segments without the guard zones, as offsets into [`Self::span`].
    pub fn segments_of_span(&self) -> impl Iterator<Item = Range<usize>> {
        let inside = |at: usize| at.clamp(self.buffer.start, self.buffer.end) - self.buffer.start;
        self.segments.iter().map(move |segment| inside(segment.start)..inside(segment.end))
    }
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        self.buffer == other.buffer && self.stored().eq(other.stored())
    }
}
