//! Compressed bundles: `CCOB`, versions 1 to 3, with zlib or zstd.

use super::FormatError;
use super::bundle::Header;
use super::fields::{number, slice};
use std::io::{self, Read, Write};

pub const MAGIC: &[u8] = b"CCOB";
const WHAT: &str = "a compressed bundle's header";

#[derive(Clone, Copy)]
enum Method {
    Zlib,
    Zstd,
}

/// A compressed bundle whose own header has been read.
pub struct Compressed<'a> {
    method: Method,
    header_length: u64,
    /// Version 1 does not say where it ends, so its stream runs on to the end of the section.
    stream: &'a [u8],
    sized: bool,
    /// The unpacked length that the header states.
    pub plain_length: u64,
}

impl<'a> Compressed<'a> {
    /// `None` for a version or a method that is newer than this reader.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>, FormatError> {
        let field = |offset, size| number(bytes, offset, size, WHAT);
        let method = match field(6, 2)? {
            0 => Method::Zlib,
            1 => Method::Zstd,
            _ => return Ok(None),
        };
        let (header_length, total, plain_length) = match field(4, 2)? {
            1 => (20, None, field(8, 4)?),
            2 => (24, Some(field(8, 4)?), field(12, 4)?),
            3 => (32, Some(field(8, 8)?), field(16, 8)?),
            _ => return Ok(None),
        };
        let whole = total.map_or(Ok(bytes), |total| slice(bytes, 0, total, "a compressed bundle"))?;
        let stream = &whole[slice(whole, 0, header_length, WHAT)?.len()..];
        Ok(Some(Self { method, header_length, stream, sized: total.is_some(), plain_length }))
    }

    /// Returns the bundle's header and its compressed length, and writes the rest to `body`. All of it is
    /// decompressed, to check the stated sizes.
    pub fn unpack(&self, body: &mut impl Write) -> Result<(Header, u64), FormatError> {
        let mut rest = self.stream;
        let decoder: Box<dyn Read + '_> = match self.method {
            Method::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(&mut rest)),
            Method::Zstd => Box::new(
                zstd::Decoder::with_buffer(&mut rest).map_err(FormatError::BodyStream)?.single_frame(),
            ),
        };
        let mut plain = decoder.take(self.plain_length.saturating_add(1));
        let header = Header::read(&mut plain, self.plain_length)?;
        let length = header.length + io::copy(&mut plain, body).map_err(FormatError::BodyStream)?;
        drop(plain);
        match (self.plain_length, length) {
            (claimed, found) if found < claimed => return Err(FormatError::UnpacksToLess { claimed, found }),
            (claimed, found) if found > claimed => return Err(FormatError::UnpacksToMore { claimed }),
            _ => {}
        }
        // A total that is too large would swallow the next bundle, and with it a missing target.
        if self.sized && rest.iter().any(|byte| *byte != 0) {
            return Err(FormatError::BytesAfterStream);
        }
        Ok((header, self.header_length + (self.stream.len() - rest.len()) as u64))
    }
}
