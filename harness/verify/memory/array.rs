//! Reads a buffer's bytes as the row-major array that references see.

use crate::model::number::DType;
use crate::model::problem::{Buffer, Role};
use crate::verify::parallel;
use rayon::prelude::*;

/// A buffer's contents. Elements are numbered in row-major order, whatever the strides.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    pub buffer: &'a Buffer,
    bytes: &'a [u8],
    row_major: bool,
}

impl<'a> Array<'a> {
    pub fn new(buffer: &'a Buffer, bytes: &'a [u8]) -> Self {
        let mut next = 1;
        let row_major = buffer.shape.iter().zip(&buffer.strides).rev().all(|(size, stride)| {
            let adjacent = *size == 1 || *stride == next;
            next *= size;
            adjacent
        });
        Self { buffer, bytes, row_major }
    }

    /// The same bytes under another shape and strides.
    pub fn viewed_as(self, view: &'a Buffer) -> Self {
        Self::new(view, self.bytes)
    }

    /// The length of the `nth` axis from the end, or 1 if there is none.
    pub fn axis(&self, nth: usize) -> usize {
        self.buffer.shape.iter().rev().nth(nth).copied().unwrap_or(1)
    }

    pub fn element(&self, index: usize) -> &'a [u8] {
        let size = self.buffer.dtype.size();
        let offset = if self.row_major { index } else { self.buffer.offset(index) };
        &self.bytes[offset * size..][..size]
    }

    pub fn value(&self, index: usize) -> f64 {
        self.buffer.dtype.decode(self.element(index))
    }

    /// An element of an integer type, exactly.
    pub fn integer(&self, index: usize) -> i128 {
        let sign = if self.value(index) < 0.0 { -1 } else { 0 };
        self.element(index).iter().rev().fold(sign, |high, byte| high << 8 | i128::from(*byte))
    }

    /// Decodes the elements from `start` on.
    pub fn read(&self, start: usize, values: &mut [f64]) {
        const STAGED: usize = 256;
        let (dtype, size) = (self.buffer.dtype, self.buffer.dtype.size());
        if self.row_major {
            return dtype.decode_all(&self.bytes[start * size..][..values.len() * size], values);
        }
        let mut staged = [0; STAGED * 8];
        for (index, values) in values.chunks_mut(STAGED).enumerate() {
            let staged = &mut staged[..values.len() * size];
            self.gather(start + index * STAGED, staged);
            dtype.decode_all(staged, values);
        }
    }

    pub fn values(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.buffer.elements()];
        parallel::pieces_mut(&mut values, 1).for_each(|(start, piece)| self.read(start, piece));
        values
    }

    /// The elements' bytes without the gaps.
    pub fn packed(&self) -> Vec<u8> {
        let size = self.buffer.dtype.size();
        let mut bytes = vec![0; self.buffer.elements() * size];
        parallel::pieces_mut(&mut bytes, size).for_each(|(start, piece)| self.gather(start, piece));
        bytes
    }

    fn gather(&self, mut index: usize, mut into: &mut [u8]) {
        let (size, length) = (self.buffer.dtype.size(), self.axis(0));
        let stride = self.buffer.strides.last().copied().unwrap_or(1);
        while !into.is_empty() {
            let count = (length - index % length).min(into.len() / size);
            let (run, rest) = into.split_at_mut(count * size);
            let from = &self.bytes[self.buffer.offset(index) * size..];
            match size {
                _ if stride == 1 => run.copy_from_slice(&from[..count * size]),
                1 => spaced::<1>(from, stride, run),
                2 => spaced::<2>(from, stride, run),
                4 => spaced::<4>(from, stride, run),
                _ => spaced::<8>(from, stride, run),
            }
            (index, into) = (index + count, rest);
        }
    }
}

/// A row-major array that owns its bytes.
pub struct Dense {
    layout: Buffer,
    bytes: Vec<u8>,
}

impl Dense {
    pub fn new(dtype: DType, shape: &[usize], bytes: Vec<u8>) -> Self {
        // Its rows are not padded, as those of a packed buffer are.
        Self { layout: Buffer { dtype, ..Buffer::dense("", Role::In, DType::U8, shape) }, bytes }
    }

    pub fn array(&self) -> Array<'_> {
        Array::new(&self.layout, &self.bytes)
    }
}

fn spaced<const N: usize>(from: &[u8], stride: usize, into: &mut [u8]) {
    let from = from.as_chunks::<N>().0;
    for (index, element) in into.as_chunks_mut().0.iter_mut().enumerate() {
        *element = from[index * stride];
    }
}

/// The position of element `index` along each axis.
pub fn coordinates(shape: &[usize], mut index: usize) -> Vec<usize> {
    let mut position = vec![0; shape.len()];
    for (along, size) in position.iter_mut().zip(shape).rev() {
        (*along, index) = (index % size, index / size);
    }
    position
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_in_row_major_order_whatever_the_strides() {
        let bytes: Vec<u8> = (0..12).collect();
        for (strides, expected) in [
            ([3, 1], [0, 1, 2, 3, 4, 5]),
            ([5, 1], [0, 1, 2, 5, 6, 7]),
            ([1, 4], [0, 4, 8, 1, 5, 9]),
            ([0, 2], [0, 2, 4, 0, 2, 4]),
        ] {
            let buffer =
                Buffer { strides: strides.into(), ..Buffer::dense("x", Role::In, DType::U8, &[2, 3]) };
            let array = Array::new(&buffer, &bytes);
            assert_eq!(array.packed(), expected);
            let mut middle = [0.0; 3];
            array.read(2, &mut middle);
            assert_eq!(middle, [2, 3, 4].map(|index| f64::from(expected[index])));
        }
    }
}
