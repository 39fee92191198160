//! Compressed bundles: `CCOB`, versions 1 to 3, with zlib or zstd.

use super::bundle::Header;
use super::damage::{Damage, number, slice};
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
    /// What it says that the bundle's length is.
    pub plain_length: u64,
}

impl<'a> Compressed<'a> {
    /// `None` for a version or a method that is newer than this reader.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>, Damage> {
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

    /// The bundle's header, and how many bytes the compressed form takes. What follows the header goes
    /// to `body`: only decompressing all of it shows that the stated sizes are true.
    pub fn unpack(&self, body: &mut impl Write) -> Result<(Header, u64), Damage> {
        let broken =
            |error: io::Error| Damage(format!("truncated or corrupt: it does not decompress ({error})"));
        let mut rest = self.stream;
        let decoder: Box<dyn Read + '_> = match self.method {
            Method::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(&mut rest)),
            Method::Zstd => Box::new(zstd::Decoder::with_buffer(&mut rest).map_err(broken)?.single_frame()),
        };
        let mut plain = decoder.take(self.plain_length.saturating_add(1));
        let header = Header::read(&mut plain, self.plain_length)?;
        let length = header.length + io::copy(&mut plain, body).map_err(broken)?;
        drop(plain);
        if length != self.plain_length {
            let found = if length > self.plain_length { "more".to_owned() } else { length.to_string() };
            return Err(Damage(format!(
                "truncated or corrupt: a compressed bundle claims {} bytes and holds {found}",
                self.plain_length
            )));
        }
        // A total that is too large would swallow the next bundle, and with it a missing target.
        if self.sized && rest.iter().any(|byte| *byte != 0) {
            return Err(Damage(
                "corrupt: a compressed bundle claims to be longer than its stream".to_owned(),
            ));
        }
        Ok((header, self.header_length + (self.stream.len() - rest.len()) as u64))
    }
}
