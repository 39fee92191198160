//! A launch's arguments as the bytes that its kernel reads.

use crate::plan::Pass;
use crate::toolchain::compile::Layout;
use std::ffi::c_void;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Block([u8; Layout::PADDING]);

/// The value of each argument, aligned for any type and padded with zeros.
pub struct Arguments {
    blocks: Vec<Block>,
    /// The index in `blocks` at which each argument starts.
    starts: Vec<usize>,
}

impl Arguments {
    /// `addresses` holds the address of the first element of each of `Problem::buffers`.
    pub fn pack(pass: &[Pass], addresses: &[u64]) -> Self {
        Self::pack_with_stream(pass, addresses, 0)
    }

    /// What an array of the pointers `entries` holds.
    pub fn pointer_array(entries: &[Pass], addresses: &[u64]) -> Vec<u8> {
        Self::pack(entries, addresses)
            .values()
            .iter()
            .flat_map(|value| value[..size_of::<u64>()].to_vec())
            .collect()
    }

    /// The same as `pack` for a host function, which may take `stream`.
    pub fn pack_with_stream(pass: &[Pass], addresses: &[u64], stream: u64) -> Self {
        let mut packed = Self { blocks: Vec::new(), starts: Vec::new() };
        for layout in pass.iter().map(Layout::of) {
            let mut bytes = vec![0; layout.size.next_multiple_of(Layout::PADDING)];
            for (offset, value) in layout.values {
                let value = match value {
                    Pass::Stream => stream.to_le_bytes().to_vec(),
                    Pass::Buffer(index) | Pass::Pointers { buffer: index, .. } => {
                        addresses[*index].to_le_bytes().to_vec()
                    }
                    Pass::Pointer { buffer, offset, .. } => {
                        (addresses[*buffer] + *offset as u64).to_le_bytes().to_vec()
                    }
                    Pass::Null => 0_u64.to_le_bytes().to_vec(),
                    Pass::Scalar(scalar) => scalar.bytes(),
                    Pass::Struct(_) => unreachable!("a layout lists no structs"),
                };
                bytes[offset..][..value.len()].copy_from_slice(&value);
            }
            packed.starts.push(packed.blocks.len());
            packed.blocks.extend(bytes.as_chunks().0.iter().copied().map(Block));
        }
        packed
    }

    /// The bytes of each argument, with their padding.
    pub fn values(&self) -> Vec<Vec<u8>> {
        let ends = self.starts.iter().copied().skip(1).chain([self.blocks.len()]);
        let bytes = |(start, end): (&usize, usize)| {
            self.blocks[*start..end].iter().flat_map(|block| block.0).collect()
        };
        self.starts.iter().zip(ends).map(bytes).collect()
    }

    /// A pointer to each argument, as `hipModuleLaunchKernel` takes them. They are for reading, while `self` lives.
    pub fn pointers(&self) -> Vec<*mut c_void> {
        self.starts.iter().map(|start| self.blocks[*start..].as_ptr().cast_mut().cast()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::number::DType;
    use crate::model::problem::{Scalar, Value};

    #[test]
    fn lays_a_struct_out_as_c_does() {
        let int =
            |dtype, value| Pass::Scalar(Scalar { name: String::new(), dtype, value: Value::Int(value) });
        let inner = Pass::Struct(vec![int(DType::I16, -2), Pass::Buffer(1)]);
        let pass = [Pass::Buffer(0), Pass::Struct(vec![int(DType::U8, 7), inner, int(DType::I32, 9)])];
        let packed = Arguments::pack(&pass, &[0x11, 0x22]);
        let words = |index: usize| {
            packed.blocks[packed.starts[index]].0.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word))
        };
        assert_eq!(words(0).next(), Some(0x11));
        assert_eq!(words(1).take(5).collect::<Vec<_>>(), [7, 0xfffe, 0x22, 9, 0]);
    }
}
