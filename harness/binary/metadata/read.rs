//! Picks the reader for a vendor's code.

use super::kernel::MetadataError;
use super::{Kernel, amd, cubin};
use crate::model::chip::Vendor;
use crate::model::status::Fault;

/// Every kernel in `code`.
pub fn kernels(code: &[u8], vendor: Vendor) -> Result<Vec<Kernel>, Fault> {
    let read = if vendor == Vendor::Amd { amd::kernels } else { cubin::kernels };
    let file = object::File::parse(code).map_err(MetadataError::Elf);
    file.and_then(|file| read(&file)).map_err(unreadable)
}

/// Every kernel that the ELF notes of AMD's code list.
pub fn kernels_in_notes(notes: &[u8]) -> Result<Vec<Kernel>, Fault> {
    amd::noted_kernels(notes).map_err(unreadable)
}

fn unreadable(cause: MetadataError) -> Fault {
    Fault::error(format!("cannot read the code's metadata: {cause}"))
}
