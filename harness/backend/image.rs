//! A buffer as it travels between the host and a back end.

use crate::model::status::Fault;
use crate::support::pages::Pages;
use rayon::prelude::*;
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_128;

const HASHED_AT_ONCE: usize = 1 << 17;
/// A card takes a third of a millisecond to send this much. With smaller pieces, the calls would start to count.
const FETCHED_AT_ONCE: usize = 128 * HASHED_AT_ONCE;

/// A hash of a buffer, 128 bits wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(u128);

impl Digest {
    fn of_parts(parts: &[u128]) -> Self {
        Self(xxh3_128(bytemuck::cast_slice(parts)))
    }
}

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
    /// As it goes to a run, the buffer is one element over and over. A back end may then make most of it on the device.
    pub is_uniform: bool,
    /// The hash of the buffer as it came back from a run, if the back end found that on the way.
    pub fetched: Option<Digest>,
}

impl Image {
    /// An image that ends with its last segment. It may hold anything until its segments are written.
    pub fn new(buffer: Range<usize>, segments: Vec<Range<usize>>) -> Result<Self, Fault> {
        let size = segments.last().map_or(0, |last| last.end);
        let mapped = if segments.len() == 1 { Pages::dense(size) } else { Pages::sparse(size) };
        let bytes = mapped.map_err(|error| {
            Fault::error(format!("cannot map {size} bytes of host memory for a buffer: {error}"))
        })?;
        Ok(Self { bytes, buffer, segments, is_uniform: false, fetched: None })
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

    /// The same for a `fill` that leaves the cores idle. They hash each piece of a large buffer while the next arrives.
    pub fn fetch<E>(&mut self, mut fill: impl FnMut(usize, &mut [u8]) -> Result<(), E>) -> Result<(), E> {
        self.fetched = None;
        if self.segments.len() > 1 || self.buffer.len() <= FETCHED_AT_ONCE {
            return self.store(fill);
        }
        let Range { start, end } = self.buffer;
        fill(0, &mut self.bytes[..start])?;
        fill(end, &mut self.bytes[end..])?;
        let mut parts = vec![0; (end - start).div_ceil(HASHED_AT_ONCE)];
        let pieces =
            self.bytes[start..end].chunks_mut(FETCHED_AT_ONCE).zip((start..).step_by(FETCHED_AT_ONCE));
        rayon::in_place_scope(|scope| {
            for ((piece, offset), parts) in pieces.zip(parts.chunks_mut(FETCHED_AT_ONCE / HASHED_AT_ONCE)) {
                fill(offset, piece)?;
                let chunks = piece.par_chunks(HASHED_AT_ONCE).zip(parts);
                scope.spawn(|_| chunks.for_each(|(chunk, part)| *part = xxh3_128(chunk)));
            }
            Ok(())
        })?;
        self.fetched = Some(Digest::of_parts(&parts));
        Ok(())
    }

    /// Of the buffer as it is now, without its guard zones.
    pub fn digest(&self) -> Digest {
        let chunks = self.segments_of_span().flat_map(|segment| self.span()[segment].chunks(HASHED_AT_ONCE));
        let parts: Vec<u128> = Vec::from_iter(chunks).into_par_iter().with_min_len(2).map(xxh3_128).collect();
        Digest::of_parts(&parts)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fetch_brings_every_byte_and_the_hash_of_the_buffer() {
        let (guard, length) = (512, 2 * FETCHED_AT_ONCE + HASHED_AT_ONCE + 5);
        let mut card = Vec::from_iter(0..251).repeat((length + 2 * guard) / 251 + 1);
        card.truncate(length + 2 * guard);
        let mut image = Image::new(guard..guard + length, Vec::from_iter(Some(0..card.len()))).unwrap();
        let mut seen = Vec::new();
        for changed in [0, guard, guard + FETCHED_AT_ONCE, guard + length - 1] {
            card[changed] ^= 1;
            let fill = |at: usize, piece: &mut [u8]| {
                card.get(at..at + piece.len()).map(|from| piece.copy_from_slice(from)).ok_or(())
            };
            image.fetch(fill).unwrap();
            assert!(*image.bytes == card && image.fetched == Some(image.digest()), "{changed}");
            assert!(!seen.contains(&image.fetched), "{changed}");
            seen.push(image.fetched);
        }
    }
}
