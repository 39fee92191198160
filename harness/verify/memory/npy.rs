//! NumPy's `.npy` format.

use crate::model::number::DType;
use crate::model::problem::{Buffer, Role};
use npyz::{Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// In bytes, with the magic word and the length before it.
const LONGEST_HEADER: u64 = 12 + (1 << 16);

/// Why a file cannot fill a buffer.
#[derive(Debug, thiserror::Error)]
pub enum NpyError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not a file")]
    NotAFile,
    #[error("it is not a .npy file of plain numbers; write it with numpy.save")]
    NotNpy,
    #[error("it holds {held}, but the buffer needs {wanted}; convert it with astype")]
    Type { held: String, wanted: String },
    #[error(
        "it holds {held}, which is no {dtype}; give each element a place of its own, and wavecheck packs them"
    )]
    Value { held: i16, dtype: DType },
    #[error("it has the shape {held:?}, but the buffer has {wanted:?}")]
    Shape { held: Vec<u64>, wanted: Vec<usize> },
    #[error("it ends before the {0} bytes of data that its header promises")]
    TooShort(usize),
    #[error("it goes on after the {0} bytes of data that its header promises")]
    TooLong(usize),
}

/// Whether NumPy has this type.
pub fn is_native(dtype: DType) -> bool {
    !dtype.is_float() || matches!(dtype, DType::F64 | DType::F32 | DType::F16)
}

/// NumPy's code for `dtype`, without the byte order.
fn code(dtype: DType) -> Option<String> {
    is_native(dtype).then(|| format!("{}{}", &dtype.name()[..1], dtype.size()))
}

/// The file for row-major elements. bf16 and FP8, which NumPy lacks, are widened to f32.
pub fn encode(dtype: DType, shape: &[usize], packed: &[u8]) -> Vec<u8> {
    let Some(code) = code(dtype) else {
        return encode(DType::F32, shape, &convert(packed, dtype, DType::F32));
    };
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let dtype = npyz::DType::Plain(format!("{order}{code}").parse().expect("NumPy has this type"));
    let shape: Vec<u64> = shape.iter().map(|size| *size as u64).collect();
    let header = WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(Vec::new());
    [&header.write_header_only().expect("a vector takes any bytes"), packed].concat()
}

fn convert(packed: &[u8], from: DType, to: DType) -> Vec<u8> {
    let mut converted = vec![0; packed.len() / from.size() * to.size()];
    for (element, into) in packed.chunks(from.size()).zip(converted.chunks_mut(to.size())) {
        to.encode(from.decode(element), into);
    }
    converted
}

/// Reads an array of this type and shape, and returns its elements in row-major order.
///
/// For bf16 and FP8 the file holds f32, which is rounded, or the raw bits.
pub fn read(path: &Path, dtype: DType, shape: &[usize]) -> Result<Vec<u8>, NpyError> {
    if !path.metadata()?.is_file() {
        return Err(NpyError::NotAFile);
    }
    decode(File::open(path)?, dtype, shape)
}

fn decode(mut file: impl Read, dtype: DType, shape: &[usize]) -> Result<Vec<u8>, NpyError> {
    let header = NpyHeader::from_reader(file.by_ref().take(LONGEST_HEADER)).or(Err(NpyError::NotNpy))?;
    let npyz::DType::Plain(element) = header.dtype() else { return Err(NpyError::NotNpy) };
    let held = element.to_string().split_off(1);
    let raw = |kind: char| held == format!("{kind}{}", dtype.size());
    let stored = match code(dtype) {
        Some(code) if code == held => dtype,
        None if held == "f4" => DType::F32,
        None if raw('u') || raw('V') => dtype,
        wanted => {
            let known = DType::ALL.into_iter().find(|known| code(*known).as_ref() == Some(&held));
            let held = known.map_or(held, |known| known.to_string());
            let wanted = wanted.map_or(format!("f32, or the bits of {dtype} as unsigned integers"), |_| {
                if dtype.is_packed() { dtype.widened() } else { dtype }.to_string()
            });
            return Err(NpyError::Type { held, wanted });
        }
    };
    if !header.shape().iter().copied().eq(shape.iter().map(|size| *size as u64)) {
        return Err(NpyError::Shape { held: header.shape().to_vec(), wanted: shape.to_vec() });
    }
    let length = shape.iter().product::<usize>() * stored.size();
    let mut bytes = Vec::new();
    file.take(length as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() != length {
        return Err(if bytes.len() < length {
            NpyError::TooShort(length)
        } else {
            NpyError::TooLong(length)
        });
    }
    if element.endianness() == Endianness::Big {
        bytes.chunks_mut(stored.size()).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        let strides = (0..shape.len()).map(|axis| shape[..axis].iter().product()).collect();
        let buffer = Buffer { strides, ..Buffer::dense("", Role::In, stored, shape) };
        bytes = super::Array::new(&buffer, &bytes).packed();
    }
    // Several small types share their bytes with a wider one.
    if let Some(byte) =
        bytes.iter().find(|byte| stored.is_tiny() && convert(&[**byte], stored, stored) != [**byte])
    {
        return Err(NpyError::Value {
            held: if stored == DType::I4 { byte.cast_signed().into() } else { (*byte).into() },
            dtype,
        });
    }
    Ok(if stored == dtype { bytes } else { convert(&bytes, stored, dtype) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        [&b"\x93NUMPY"[..], &[1, 0, header.len() as u8, 0], header.as_bytes(), data].concat()
    }

    #[test]
    fn every_type_comes_back_as_it_was_written() {
        for dtype in DType::ALL {
            let mut packed = vec![0; 6 * dtype.size()];
            dtype.encode_all(&[0.0, 1.0, 2.0, 3.0, 6.0, 8.0], &mut packed);
            for shape in [&[6][..], &[2, 3]] {
                assert_eq!(decode(&encode(dtype, shape, &packed)[..], dtype, shape).unwrap(), packed);
            }
        }
        assert_eq!(encode(DType::U8, &[1], &[7]).len(), 128 + 1);
    }

    #[test]
    fn follows_the_order_of_bytes_and_axes() {
        let columns = file("|u1", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]);
        assert_eq!(decode(&columns[..], DType::U8, &[2, 3]).unwrap(), [1, 2, 3, 4, 5, 6]);
        assert_eq!(decode(&file(">i2", "False", "(1,)", &[1, 2])[..], DType::I16, &[1]).unwrap(), [2, 1]);
        assert_eq!(decode(&file("<V2", "False", "(1,)", &[1, 2])[..], DType::Bf16, &[1]).unwrap(), [1, 2]);
    }

    #[test]
    fn says_what_is_wrong_with_a_file() {
        for (bytes, message) in [
            (file("<f8", "False", "(2,)", &[0; 16]), "it holds f64, but the buffer needs f32"),
            (file("<f4", "False", "(1, 2)", &[0; 8]), "shape [1, 2], but the buffer has [2]"),
            (file("<f4", "False", "(2,)", &[0; 7]), "ends before the 8 bytes"),
            (file("<f4", "False", "(2,)", &[0; 9]), "goes on after"),
            (file("<f4", "False", "(-2,)", &[]), "not a .npy file"),
            (b"1.0, 2.0\n".to_vec(), "not a .npy file"),
        ] {
            let error = decode(&bytes[..], DType::F32, &[2]).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
