//! NumPy's `.npy` format.

use crate::model::number::DType;
use crate::model::problem::{Buffer, Role};
use regex::Regex;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

const MAGIC: &[u8] = b"\x93NUMPY";
const LONGEST_HEADER: usize = 1 << 16;

/// NumPy's code for `dtype` without the byte order, if it has that type.
fn code(dtype: DType) -> Option<String> {
    let native = !dtype.is_float() || matches!(dtype, DType::F64 | DType::F32 | DType::F16);
    native.then(|| format!("{}{}", &dtype.name()[..1], dtype.size()))
}

/// The file for row-major elements. bf16 and FP8, which NumPy lacks, are widened to f32.
pub fn encode(dtype: DType, shape: &[usize], packed: &[u8]) -> Vec<u8> {
    let Some(code) = code(dtype) else {
        return encode(DType::F32, shape, &convert(packed, dtype, DType::F32));
    };
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let axes: Vec<String> = shape.iter().map(usize::to_string).collect();
    let shape = axes.join(", ") + if axes.len() == 1 { "," } else { "" };
    let header = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    let width = (MAGIC.len() + 5 + header.len()).next_multiple_of(64) - MAGIC.len() - 5;
    let header = format!("{header:width$}\n");
    [MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), packed].concat()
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
pub fn read(path: &Path, dtype: DType, shape: &[usize]) -> Result<Vec<u8>, String> {
    let opened = match path.metadata() {
        Ok(found) if !found.is_file() => Err("it is not a file".to_owned()),
        _ => File::open(path).map_err(|error| error.to_string()),
    };
    opened
        .and_then(|file| decode(file, dtype, shape))
        .map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}

fn decode(mut file: impl Read, dtype: DType, shape: &[usize]) -> Result<Vec<u8>, String> {
    let header =
        Header::read(&mut file).ok_or("it is not a .npy file of plain numbers; write it with numpy.save")?;
    let raw = |kind: char| header.code == format!("{kind}{}", dtype.size());
    let stored = match code(dtype) {
        Some(code) if code == header.code => dtype,
        None if header.code == "f4" => DType::F32,
        None if raw('u') || raw('V') => dtype,
        wanted => {
            let held = DType::ALL.into_iter().find(|held| code(*held).as_ref() == Some(&header.code));
            let held = held.map_or(header.code, |held| held.to_string());
            let wanted = wanted
                .map_or(format!("f32, or the bits of {dtype} as unsigned integers"), |_| dtype.to_string());
            return Err(format!("it holds {held}, but the buffer needs {wanted}; convert it with astype"));
        }
    };
    if header.shape != shape {
        return Err(format!("it has the shape {:?}, but the buffer has {shape:?}", header.shape));
    }
    let length = shape.iter().product::<usize>() * stored.size();
    let mut bytes = Vec::new();
    file.take(length as u64 + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() != length {
        let verb = if bytes.len() < length { "ends before" } else { "goes on after" };
        return Err(format!("it {verb} the {length} bytes of data that its header promises"));
    }
    if header.big_endian {
        bytes.chunks_mut(stored.size()).for_each(<[u8]>::reverse);
    }
    if header.column_major {
        let strides = (0..shape.len()).map(|axis| shape[..axis].iter().product()).collect();
        let buffer = Buffer { strides, ..Buffer::dense("", Role::In, stored, shape) };
        bytes = super::Array::new(&buffer, &bytes).packed();
    }
    Ok(if stored == dtype { bytes } else { convert(&bytes, stored, dtype) })
}

struct Header {
    code: String,
    big_endian: bool,
    column_major: bool,
    shape: Vec<usize>,
}

impl Header {
    fn read(file: &mut impl Read) -> Option<Self> {
        static FIELD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"['"]([a-z_]+)['"] *: *(?:['"]([^'"]*)['"]|\(([^)]*)\)|(True|False))"#)
                .expect("valid")
        });
        let (mut start, mut length) = ([0; 8], [0; 4]);
        file.read_exact(&mut start).ok()?;
        let length_bytes = match start.strip_prefix(MAGIC)? {
            [1, _] => 2,
            [2 | 3, _] => 4,
            _ => return None,
        };
        file.read_exact(&mut length[..length_bytes]).ok()?;
        let mut text = vec![0; Some(u32::from_le_bytes(length) as usize).filter(|n| *n <= LONGEST_HEADER)?];
        file.read_exact(&mut text).ok()?;
        let text = String::from_utf8(text).ok()?;
        let field = |name: &str| {
            FIELD
                .captures_iter(&text)
                .map(|found| found.extract().1)
                .find(|[key, _]| *key == name)
                .map(|[_, value]| value)
        };
        let descr = field("descr")?;
        let axes = field("shape")?.split(',').map(str::trim).filter(|axis| !axis.is_empty());
        Some(Self {
            code: descr.trim_start_matches(['<', '>', '|', '=']).to_owned(),
            big_endian: descr.starts_with('>'),
            column_major: field("fortran_order")? == "True",
            shape: axes.map(|axis| axis.parse().ok()).collect::<Option<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        [MAGIC, &[1, 0, header.len() as u8, 0], header.as_bytes(), data].concat()
    }

    #[test]
    fn every_type_comes_back_as_it_was_written() {
        for dtype in DType::ALL {
            let mut packed = vec![0; 6 * dtype.size()];
            dtype.encode_all(&[0.0, 1.0, 2.0, 3.0, 6.0, 8.0], &mut packed);
            for shape in [&[6][..], &[2, 3]] {
                assert_eq!(decode(&encode(dtype, shape, &packed)[..], dtype, shape), Ok(packed.clone()));
            }
        }
        assert_eq!(encode(DType::U8, &[1], &[7]).len(), 128 + 1);
    }

    #[test]
    fn follows_the_order_of_bytes_and_axes() {
        let columns = file("|u1", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]);
        assert_eq!(decode(&columns[..], DType::U8, &[2, 3]), Ok(vec![1, 2, 3, 4, 5, 6]));
        assert_eq!(decode(&file(">i2", "False", "(1,)", &[1, 2])[..], DType::I16, &[1]), Ok(vec![2, 1]));
        assert_eq!(decode(&file("<V2", "False", "(1,)", &[1, 2])[..], DType::Bf16, &[1]), Ok(vec![1, 2]));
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
            let error = decode(&bytes[..], DType::F32, &[2]).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
