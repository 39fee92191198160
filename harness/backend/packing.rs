//! Four-bit elements, which take a byte each on the host and half a byte on a device.

use super::Image;
use crate::model::number::DType;
use crate::model::problem::{Buffer, Problem, Role};
use crate::model::status::Fault;
use rayon::prelude::*;
use std::ops::Range;

/// Fewer elements than this are not worth waking another thread for.
const TASK: usize = 1 << 16;

/// Calls `run` with `images` as a device holds them, and takes over what it changes.
pub fn as_on_device(
    problem: &Problem,
    images: &mut [Image],
    run: impl FnOnce(&mut [Image]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let unpacked = pack_all(problem, images)?;
    let outcome = run(images);
    for (index, buffer, image) in unpacked {
        let packed = std::mem::replace(&mut images[index], image);
        unpack(buffer, &packed, &mut images[index]);
    }
    outcome
}

/// Packs the images that need it. Returns each of those as it was, with its index and its buffer.
pub fn pack_all<'a>(
    problem: &'a Problem,
    images: &mut [Image],
) -> Result<Vec<(usize, &'a Buffer, Image)>, Fault> {
    let packed = problem.buffers().enumerate().filter(|(_, buffer)| buffer.dtype.is_packed());
    let swap = |(index, buffer): (usize, _)| {
        let packed = pack(&images[index])?;
        Ok((index, buffer, std::mem::replace(&mut images[index], packed)))
    };
    packed.map(swap).collect()
}

fn pack(image: &Image) -> Result<Image, Fault> {
    let halved = |range: &Range<usize>| range.start / 2..range.end.div_ceil(2);
    let mut packed = Image::new(halved(&image.buffer), image.segments.iter().map(halved).collect())?;
    packed.store(|offset, bytes| {
        let pairs = bytes.par_iter_mut().zip(image.bytes[2 * offset..].par_chunks(2)).with_min_len(TASK);
        pairs.for_each(|(byte, pair)| *byte = pair[0] & 15 | pair[pair.len() - 1] << 4);
        Ok::<_, Fault>(())
    })?;
    Ok(packed)
}

fn unpack(buffer: &Buffer, packed: &Image, image: &mut Image) {
    // A row of odd length ends in half a byte that a kernel cannot help writing.
    let length = buffer.shape.last().copied().filter(|length| length % 2 == 1 && buffer.role != Role::In);
    let ends = length.into_iter().flat_map(|length| {
        (0..buffer.elements()).step_by(length).map(move |first| buffer.offset(first) + length)
    });
    let spare: Vec<(usize, u8)> =
        ends.map(|end| image.buffer.start + end).map(|at| (at, image.bytes[at])).collect();
    let (pairs, sign) = (&packed.bytes[..], if buffer.dtype == DType::I4 { 8 } else { 0 });
    for segment in image.segments.clone() {
        let elements = image.bytes[segment.clone()].par_iter_mut().zip(segment).with_min_len(TASK);
        elements.for_each(|(byte, at)| {
            *byte = (((pairs[at / 2] >> (4 * (at % 2))) & 15) ^ sign).wrapping_sub(sign)
        });
    }
    spare.into_iter().for_each(|(at, byte)| image.bytes[at] = byte);
}
