//! The code objects themselves, for loading.

use super::FormatError;
use super::bundle::{Header, target_of};
use super::compressed::{self, Compressed};
use super::{code_object, elf, section};
use crate::model::chip::TargetId;

/// The most that a compressed bundle may unpack to in memory.
const LARGEST: u64 = 1 << 30;

/// Each target's code in a loose AMD code object, a cubin, or a plain or compressed bundle.
pub fn code_objects(bytes: &[u8]) -> Result<Vec<(TargetId, Vec<u8>)>, FormatError> {
    if bytes.starts_with(elf::MAGIC) {
        elf::sections(bytes)?;
        if !code_object::is_device_code(bytes) {
            return Err(FormatError::HostCode);
        }
        Ok(vec![(code_object::target(bytes)?, bytes.to_vec())])
    } else if bytes.starts_with(compressed::MAGIC) {
        let packed = Compressed::parse(bytes)?.ok_or(FormatError::UnknownCompression)?;
        if packed.plain_length > LARGEST {
            return Err(FormatError::TooLarge(packed.plain_length));
        }
        let mut body = Vec::new();
        let (header, _) = packed.unpack(&mut body)?;
        split(&header, &body)
    } else if section::starts_bundle(bytes) {
        let header = Header::read(bytes, bytes.len() as u64)?;
        split(&header, &bytes[header.length as usize..])
    } else {
        Err(FormatError::UnknownFormat)
    }
}

/// Copies the entries out of `body`, which is what follows `header`.
fn split(header: &Header, body: &[u8]) -> Result<Vec<(TargetId, Vec<u8>)>, FormatError> {
    let filled = || header.entries.iter().filter(|entry| entry.size > 0);
    if filled().map(|entry| entry.size).sum::<u64>() > body.len() as u64 {
        return Err(FormatError::EntriesOverlap);
    }
    let code = |offset: u64, size: u64| body[(offset - header.length) as usize..][..size as usize].to_vec();
    Ok(filled().filter_map(|entry| Some((target_of(&entry.id)?, code(entry.offset, entry.size)))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::samples::{bundle, pack, packings};

    #[test]
    fn gives_each_target_its_own_code() {
        let plain = bundle(&[("gfx1030", b"one"), ("gfx1101", b"other")]);
        let expected =
            [(TargetId::bare("gfx1030"), b"one".to_vec()), (TargetId::bare("gfx1101"), b"other".to_vec())];
        for packing in packings() {
            assert_eq!(code_objects(&pack(&plain, packing)).unwrap(), expected, "{packing:?}");
        }
    }

    #[test]
    fn refuses_what_is_not_device_code() {
        assert!(code_objects(b"__global__ void k();").unwrap_err().to_string().contains("not a code object"));
        let host = std::fs::read("/bin/sh").unwrap();
        assert!(code_objects(&host).unwrap_err().to_string().contains("host code"));
    }
}
