//! The header of a clang offload bundle: which entries it has, and where.

use super::{FormatError, fields};
use crate::model::chip::TargetId;
use std::collections::BTreeSet;
use std::io::{self, Read};

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// Far beyond any real bundle, so that a corrupt count cannot become an allocation.
const MOST_ENTRIES: u64 = 1024;
const LONGEST_ID: u64 = 256;

/// The targets that one translation unit or library was built for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle {
    pub targets: BTreeSet<TargetId>,
    /// Device entries that name no chip, such as SPIR-V, which the runtime finishes for whatever is there.
    pub others: BTreeSet<String>,
    /// The member of an archive that holds it.
    pub member: Option<String>,
}

impl Bundle {
    /// Adds an entry by an id such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`. An empty one holds no code.
    pub fn add(&mut self, id: &str, size: u64) {
        if size == 0 || id.starts_with("host-") {
            return;
        }
        match target_of(id) {
            Some(target) => self.targets.insert(target),
            None => self.others.insert(id.escape_debug().to_string()),
        };
    }
}

/// The target in an entry's id. Its triple has three parts in older bundles and four in newer ones.
pub fn target_of(id: &str) -> Option<TargetId> {
    let start = id.find("-gfx").or_else(|| id.find("-sm_")).filter(|_| !id.starts_with("host-"))?;
    id[start + 1..].parse().ok()
}

#[derive(Debug, PartialEq, Eq)]
pub struct BundleEntry {
    pub id: String,
    pub offset: u64,
    pub size: u64,
}

#[derive(Debug)]
pub struct Header {
    pub entries: Vec<BundleEntry>,
    /// The length of the header, in bytes.
    pub length: u64,
}

impl Header {
    /// Reads the header of a bundle that lies within `available` bytes, and nothing after it.
    pub fn read(mut source: impl Read, available: u64) -> Result<Self, FormatError> {
        if bytes(&mut source, MAGIC.len() as u64)? != MAGIC {
            return Err(FormatError::NoBundleMagic);
        }
        let count = bounded(&mut source, MOST_ENTRIES, "entries")?;
        let mut header = Self { entries: Vec::new(), length: MAGIC.len() as u64 + 8 };
        for _ in 0..count {
            let (offset, size) = (number(&mut source)?, number(&mut source)?);
            let id_length = bounded(&mut source, LONGEST_ID, "bytes in an entry's id")?;
            let id = String::from_utf8_lossy(&bytes(&mut source, id_length)?).into_owned();
            header.length += 24 + id_length;
            header.entries.push(BundleEntry { id, offset, size });
        }
        for BundleEntry { id, offset, size } in header.entries.iter().filter(|entry| entry.size > 0) {
            fields::check_range(available, *offset, *size, format_args!("the entry {}", id.escape_debug()))?;
            if *offset < header.length {
                return Err(FormatError::EntryInHeader { id: id.clone(), offset: *offset });
            }
        }
        Ok(header)
    }

    /// Where the bundle's last byte ends.
    pub fn end(&self) -> u64 {
        let filled = self.entries.iter().filter(|entry| entry.size > 0);
        filled.map(|entry| entry.offset + entry.size).fold(self.length, u64::max)
    }

    pub fn bundle(&self) -> Bundle {
        let mut bundle = Bundle::default();
        self.entries.iter().for_each(|entry| bundle.add(&entry.id, entry.size));
        bundle
    }
}

fn bytes(source: &mut impl Read, count: u64) -> Result<Vec<u8>, FormatError> {
    let mut bytes = vec![0; count as usize];
    source.read_exact(&mut bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => FormatError::HeaderCutShort,
        _ => FormatError::HeaderStream(error),
    })?;
    Ok(bytes)
}

fn number(source: &mut impl Read) -> Result<u64, FormatError> {
    fields::number(&bytes(source, 8)?, 0, 8, "a number")
}

fn bounded(source: &mut impl Read, most: u64, what: &'static str) -> Result<u64, FormatError> {
    match number(source)? {
        count if count <= most => Ok(count),
        count => Err(FormatError::TooMany { count, what }),
    }
}

#[cfg(test)]
mod tests {
    use super::target_of;

    #[test]
    fn finds_the_target_in_every_form_of_id() {
        for (id, target) in [
            ("hipv4-amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", Some("gfx90a:sramecc+:xnack-")),
            ("hip-amdgcn-amd-amdhsa-gfx906", Some("gfx906")),
            ("hipv4-amdgcn-amd-amdhsa-unknown-gfx10-3-generic", Some("gfx10-3-generic")),
            ("openmp-nvptx64-nvidia-cuda--sm_80", Some("sm_80")),
            ("hip-spirv64-amd-amdhsa--amdgcnspirv", None),
            ("host-x86_64-unknown-linux-gnu-", None),
        ] {
            assert_eq!(target_of(id).map(|id| id.to_string()).as_deref(), target, "{id}");
        }
    }
}
