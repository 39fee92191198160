//! Writes a run's arrays, and a picture of where it is wrong.

use crate::model::number::DType;
use crate::model::status::Fault;
use crate::verify::judge::Findings;
use crate::verify::memory::{Array, Memory, npy};
use std::fs;
use std::path::Path;

/// The longest side of a picture in pixels, and the most that one element takes.
const SIDE: usize = 1024;
const LARGEST_CELL: usize = 16;

/// Right, wrong, NaN or infinite, and no element. They differ in lightness as well as hue.
const PALETTE: [[u8; 3]; 4] = [[228, 232, 236], [213, 62, 0], [40, 30, 110], [255, 255, 255]];

/// `findings` has an entry for each output.
pub fn dump(folder: &Path, memory: &Memory, findings: &[Findings]) -> Result<(), Fault> {
    let write = |name: &str, kind: &str, bytes: &[u8]| {
        let path = folder.join(format!("{name}.{kind}"));
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, bytes))
            .map_err(|error| Fault::error(format!("cannot write {}: {error}", path.display())))
    };
    let array = |kind: &str, array: Array| {
        write(
            &array.buffer.name,
            kind,
            &npy::encode(array.buffer.dtype, &array.buffer.shape, &array.packed()),
        )
    };
    for (index, _) in memory.buffers().filter(|(_, buffer)| buffer.role.is_input()) {
        array("input.npy", memory.input(index))?;
    }
    for (index, found) in memory.outputs().zip(findings) {
        let got = memory.output(index);
        let (name, reference) = (&got.buffer.name, found.reference.as_deref().unwrap_or_default());
        array("output.npy", got)?;
        write(
            name,
            "reference.npy",
            &npy::encode(DType::F64, &got.buffer.shape, bytemuck::cast_slice(reference)),
        )?;
        if got.buffer.elements() > 0 {
            write(name, "errors.png", &picture(got, found).map_err(Fault::error)?)?;
        }
    }
    Ok(())
}

/// The last axis runs across and the others down; a single row wraps at a power of two.
fn picture(got: Array, findings: &Findings) -> Result<Vec<u8>, png::EncodingError> {
    let elements = got.buffer.elements();
    let columns = match got.axis(0) {
        length if length == elements || length == 1 => {
            elements.isqrt().next_power_of_two().max(elements.min(64))
        }
        length => length,
    };
    let rows = elements.div_ceil(columns);
    let cell = (SIDE / rows.max(columns)).clamp(1, LARGEST_CELL);
    // A thin array is stretched across its short side, or it could not be seen.
    let [width, height] = [columns, rows].map(|size| (size * cell).clamp(LARGEST_CELL, SIDE));
    let cover = |at: usize, size: usize, pixels: usize| {
        let first = at * pixels / size;
        first..((at + 1) * pixels / size).max(first + 1)
    };
    let mut pixels = vec![0_u8; width * height];
    let mut paint = |index: usize, colour: u8| {
        for y in cover(index / columns, rows, height) {
            pixels[y * width..][cover(index % columns, columns, width)].fill(colour);
        }
    };
    (elements..rows * columns).for_each(|index| paint(index, 3));
    findings.wrong_indexes().for_each(|index| paint(index, if got.value(index).is_finite() { 1 } else { 2 }));

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(PALETTE.as_flattened());
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(bytes)
}
