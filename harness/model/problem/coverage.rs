//! Which bytes of a strided buffer hold elements, and which are gaps.

use super::Buffer;
use std::ops::Range;

/// How a buffer's elements cover its span.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The stretches that elements fill, in bytes from the buffer's start, in order.
    pub runs: Vec<Range<usize>>,
    /// Whether two elements share an address.
    pub overlaps: bool,
}

impl Coverage {
    pub fn of(buffer: &Buffer) -> Self {
        let mut coverage = Self::default();
        if buffer.elements() == 0 {
            return coverage;
        }
        let mut axes: Vec<(usize, usize)> =
            buffer.strides.iter().copied().zip(buffer.shape.iter().copied()).collect();
        axes.sort_unstable();
        // The bytes that the axes so far cover, as runs in order.
        let mut runs: Vec<Range<usize>> = std::iter::once(0..buffer.dtype.size()).collect();
        for (stride, size) in axes.into_iter().filter(|(_, size)| *size > 1) {
            let step = stride * buffer.dtype.size();
            match &mut runs[..] {
                _ if step == 0 => coverage.overlaps = true,
                [run] if step <= run.end => {
                    coverage.overlaps |= step < run.end;
                    run.end += (size - 1) * step;
                }
                _ => {
                    let copy = |at: usize| runs.iter().map(move |run| run.start + at..run.end + at);
                    let mut copies: Vec<_> = (0..size).flat_map(|index| copy(index * step)).collect();
                    copies.sort_unstable_by_key(|run| run.start);
                    copies.dedup_by(|next, run| {
                        coverage.overlaps |= next.start < run.end;
                        let joins = next.start <= run.end;
                        run.end = if joins { run.end.max(next.end) } else { run.end };
                        joins
                    });
                    runs = copies;
                }
            }
        }
        Self { runs, ..coverage }
    }

    /// The runs in the bytes of a device.
    pub fn on_device(buffer: &Buffer) -> Vec<Range<usize>> {
        Self::of(buffer)
            .runs
            .into_iter()
            .map(|run| buffer.on_device(run.start)..buffer.on_device(run.end))
            .collect()
    }

    /// The stretches between the runs.
    pub fn gaps(&self) -> Vec<Range<usize>> {
        self.runs.windows(2).map(|pair| pair[0].end..pair[1].start).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::number::DType;
    use crate::model::problem::Role;
    use proptest::prelude::*;

    #[test]
    fn runs_are_in_bytes_and_as_long_as_they_can_be() {
        let runs = |shape: &[usize], strides: &[usize]| {
            let buffer =
                Buffer { strides: strides.to_vec(), ..Buffer::dense("c", Role::Out, DType::F16, shape) };
            Coverage::of(&buffer).runs.iter().map(|run| (run.start, run.end)).collect::<Vec<_>>()
        };
        assert_eq!(runs(&[2, 3], &[3, 1]), [(0, 12)]);
        assert_eq!(runs(&[2, 3], &[1, 2]), [(0, 12)]);
        assert_eq!(runs(&[2, 3], &[5, 1]), [(0, 6), (10, 16)]);
        assert_eq!(runs(&[1, 2], &[100, 3]), [(0, 2), (6, 8)]);
        assert_eq!(runs(&[0, 3], &[3, 1]), []);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn agrees_with_marking_every_element(axes in prop::collection::vec((1..5_usize, 0..14_usize), 0..4)) {
            let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
            let buffer = Buffer { strides, ..Buffer::dense("x", Role::In, DType::U8, &shape) };
            let mut uses = vec![0; buffer.span_bytes()];
            (0..buffer.elements()).for_each(|index| uses[buffer.offset(index)] += 1);
            let coverage = Coverage::of(&buffer);
            prop_assert_eq!(coverage.overlaps, uses.iter().any(|count| *count > 1));
            let (unused, used): (Vec<usize>, Vec<usize>) = (0..uses.len()).partition(|at| uses[*at] == 0);
            prop_assert_eq!(coverage.gaps().into_iter().flatten().collect::<Vec<_>>(), unused);
            prop_assert_eq!(coverage.runs.into_iter().flatten().collect::<Vec<_>>(), used);
        }
    }
}
