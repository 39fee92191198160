//! The memory layout of one kernel argument, by C's rules.

use crate::plan::Pass;

/// An argument's size and alignment, and the offset of each pointer and scalar in it.
#[derive(Debug)]
pub struct Layout<'a> {
    pub size: usize,
    pub alignment: usize,
    /// None of these is a struct.
    pub values: Vec<(usize, &'a Pass)>,
}

impl<'a> Layout<'a> {
    /// A packed argument is aligned and padded to this, which covers a struct with `alignas`.
    pub const PADDING: usize = 128;

    pub fn of(pass: &'a Pass) -> Self {
        let single = |size| Self { size, alignment: size, values: vec![(0, pass)] };
        match pass {
            Pass::Buffer(_) | Pass::Pointer { .. } | Pass::Pointers { .. } | Pass::Null | Pass::Stream => {
                single(size_of::<u64>())
            }
            Pass::Scalar(scalar) => single(scalar.dtype.size()),
            Pass::Struct(fields) => {
                let mut layout = Self { size: 0, alignment: 1, values: Vec::new() };
                for field in fields.iter().map(Self::of) {
                    let start = layout.size.next_multiple_of(field.alignment);
                    layout.values.extend(field.values.iter().map(|(offset, value)| (start + offset, *value)));
                    layout.size = start + field.size;
                    layout.alignment = layout.alignment.max(field.alignment);
                }
                // An empty struct still takes a byte.
                layout.size = layout.size.max(1).next_multiple_of(layout.alignment);
                layout
            }
        }
    }
}
