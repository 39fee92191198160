//! Which parts of a buffer are filled, poisoned and checked.
//!
//! Usually all of it. But users test 32-bit overflow with a few rows that lie gigabytes apart. Of such gaps only the
//! ends are kept, since that is where an overrun lands.

use crate::model::problem::{Buffer, Coverage};
use std::ops::Range;

/// Gaps are kept whole while together they take no more than this, or this many times what the elements take.
const AFFORDABLE: usize = 64 << 20;
const AFFORDABLE_RATIO: usize = 8;
/// Beyond that, the ends of the gaps share this many bytes, and each gets an amount within the two limits.
const ALL_ENDS: usize = 16 << 20;
const SHORTEST_END: usize = 4096;
const LONGEST_END: usize = 1 << 18;
/// A gap that is no longer than this many ends is kept whole: leaving its middle out would cost a copy and save little.
const ENDS_IN_A_SHORT_GAP: usize = 4;
/// Parts start and end on multiples of this, so that no aligned access lies half in one.
const ALIGNMENT: usize = 256;

/// The parts to keep, in bytes from the buffer's start and in order. The first starts the span and the last ends it.
pub fn kept(buffer: &Buffer) -> Vec<Range<usize>> {
    let (span, touched) = (buffer.span_bytes(), buffer.touched_bytes());
    let (mut parts, mut start) = (Vec::new(), 0);
    if span - touched > AFFORDABLE.max(AFFORDABLE_RATIO * touched) {
        let gaps = Coverage::of(buffer).gaps();
        let long = gaps.iter().filter(|gap| gap.len() > ENDS_IN_A_SHORT_GAP * SHORTEST_END).count();
        let end = (ALL_ENDS / 2 / long.max(1)).clamp(SHORTEST_END, LONGEST_END);
        for gap in gaps.iter().filter(|gap| gap.len() > ENDS_IN_A_SHORT_GAP * end) {
            parts.push(start..(gap.start + end).next_multiple_of(ALIGNMENT));
            start = (gap.end - end) / ALIGNMENT * ALIGNMENT;
        }
    }
    parts.push(start..span);
    parts
}

/// About how many bytes [`kept`] covers, found without listing the gaps. It is a float since a careless shape
/// overflows any integer.
pub fn estimate(buffer: &Buffer) -> f64 {
    let element = buffer.dtype.size() as f64;
    let mut axes: Vec<_> = buffer.strides.iter().zip(&buffer.shape).filter(|(_, size)| **size > 1).collect();
    axes.sort_unstable();
    let (mut bytes, mut elements) = (element, 1.0);
    for (stride, size) in axes {
        let step = (*stride as f64 * element).min(bytes + (2 * SHORTEST_END) as f64);
        bytes += (size - 1) as f64 * step;
        elements *= *size as f64;
    }
    bytes.max(elements * element)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::number::DType;
    use crate::model::problem::Role;

    #[test]
    fn keeps_every_element_and_the_ends_of_every_gap() {
        for (shape, strides, parts, most_mib) in [
            (&[3, 1000][..], &[1024, 1][..], 1, 1),
            (&[4096, 4096], &[32768, 1], 1, 512),
            (&[3, 1000], &[1_100_000_001, 1], 3, 2),
            (&[1000, 3], &[1, 1_100_000_000], 3, 2),
            (&[2, 50, 7], &[1 << 32, 9, 1], 2, 1),
            (&[2, 3, 7], &[0, 1 << 30, 1], 3, 2),
            (&[5000, 8], &[1 << 20, 1], 5000, 42),
        ] {
            let buffer =
                Buffer { strides: strides.into(), ..Buffer::dense("x", Role::In, DType::F32, shape) };
            let kept = kept(&buffer);
            let bytes: usize = kept.iter().map(Range::len).sum();
            assert!(kept.len() == parts && bytes <= most_mib << 20, "{strides:?}: {} of {bytes}", kept.len());
            assert!(estimate(&buffer) <= bytes as f64, "{strides:?}");
            for run in Coverage::of(&buffer).runs {
                let part = &kept[kept.partition_point(|part| part.start <= run.start) - 1];
                assert!(part.start <= run.start.saturating_sub(SHORTEST_END));
                assert!(part.end >= buffer.span_bytes().min(run.end + SHORTEST_END));
            }
        }
    }
}
