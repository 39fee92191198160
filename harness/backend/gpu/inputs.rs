//! The inputs on which a job is timed.

use crate::backend::Image;
use crate::toolchain::driver::{Error, Memory, Stream};
use std::ops::Range;

/// The buffers as the first run of a case found them, in the order of `Problem::buffers`.
pub enum Inputs {
    OnHost(Vec<Image>),
    /// A copy that the run left, and each buffer's place in it. It saves filling and sending them again.
    OnCard(Memory, Vec<Range<usize>>),
}

impl Inputs {
    pub fn bytes_in(&self, buffer: usize) -> usize {
        match self {
            Self::OnHost(images) => images[buffer].buffer.len(),
            Self::OnCard(_, places) => places[buffer].len(),
        }
    }

    /// Copies a buffer into `memory` at `offset`, and waits.
    pub fn put(&self, buffer: usize, stream: &Stream, memory: &Memory, offset: usize) -> Result<(), Error> {
        match self {
            Self::OnHost(images) => {
                let image = &images[buffer];
                stream.context().pin(&image.bytes);
                let send = |segment: Range<usize>| {
                    stream.upload(memory, offset + segment.start, &image.span()[segment])
                };
                image.segments_of_span().try_for_each(send)
            }
            Self::OnCard(_, places) if places[buffer].is_empty() => Ok(()),
            Self::OnCard(copy, places) => {
                stream.copy(memory, offset, copy, places[buffer].clone()).and_then(|()| stream.wait())
            }
        }
    }
}
