//! Why the device code in a file cannot be read.

use std::fmt::Display;
use std::io;

/// What is wrong with a file. The caller puts the file's name before the message.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    /// The cause lies in one section, bundle or archive member.
    #[error("{place}: {cause}")]
    Within { place: String, cause: Box<Self> },
    #[error(
        "truncated or corrupt: {what} needs {size} bytes at offset {offset}, and there are {length} in all"
    )]
    PastTheEnd { what: String, size: u64, offset: u64, length: u64 },
    #[error("truncated: it has only {0} bytes")]
    TooShort(usize),
    #[error("truncated or corrupt archive ({0})")]
    Archive(object::Error),
    #[error("truncated or corrupt ELF file ({0})")]
    Elf(object::Error),

    #[error("corrupt: it does not start as an offload bundle does")]
    NoBundleMagic,
    #[error("truncated: it ends inside a bundle's header")]
    HeaderCutShort,
    #[error("corrupt: a bundle's header claims {count} {what}")]
    TooMany { count: u64, what: &'static str },
    #[error("corrupt: the entry {} starts at offset {offset}, inside the header", id.escape_debug())]
    EntryInHeader { id: String, offset: u64 },
    #[error("corrupt: the entries of its bundle overlap")]
    EntriesOverlap,

    #[error("it is compressed by an unknown version or method")]
    UnknownCompression,
    #[error("corrupt: it does not decompress ({0})")]
    HeaderStream(io::Error),
    #[error("truncated or corrupt: it does not decompress ({0})")]
    BodyStream(io::Error),
    #[error("truncated or corrupt: a compressed bundle claims {claimed} bytes and holds {found}")]
    UnpacksToLess { claimed: u64, found: u64 },
    #[error("truncated or corrupt: a compressed bundle claims {claimed} bytes and holds more")]
    UnpacksToMore { claimed: u64 },
    #[error("corrupt: a compressed bundle claims to be longer than its stream")]
    BytesAfterStream,
    #[error("it claims to unpack to {0} bytes, over the limit of 1 GiB")]
    TooLarge(u64),

    #[error("it is not a code object, a cubin or an offload bundle")]
    UnknownFormat,
    #[error("it is host code; build a code object with `--cuda-device-only`")]
    HostCode,
    #[error("it is a 32-bit GPU object")]
    Elf32,
    #[error("it is an AMD GPU object for graphics, or of code object version 2")]
    UnsupportedAbi,
    #[error("it is for an unknown AMD chip, number {0:#x}")]
    UnknownChip(u64),
}

impl FormatError {
    pub(super) fn within(self, place: impl Display) -> Self {
        Self::Within { place: place.to_string(), cause: self.into() }
    }
}
