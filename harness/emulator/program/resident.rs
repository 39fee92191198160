//! Reads a code object that AMD's runtime has loaded. Only its segments are in memory, and no table of sections.

use super::error::LoadError;
use super::loader::Program;
use crate::binary;
use crate::emulator::isa::Family;
use crate::model::chip::Processor;
use object::elf::{self, Dyn64, FileHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as Le, ReadRef};
use std::ops::Range;

impl Program {
    /// `image` lies at `base` in the card's memory. It may also be bare code, as ROCr's own copy kernels are.
    pub fn resident(image: Vec<u8>, processor: &Processor, base: u64) -> Result<Self, LoadError> {
        let family = Family::of(processor).ok_or_else(|| LoadError::Target(processor.name.clone()))?;
        let (mut notes, mut symbols, mut flags) = (Vec::new(), Vec::new(), 0);
        if let Ok(header) = FileHeader64::<Le>::parse(&*image) {
            flags = header.e_flags(Le).0;
            for segment in header.program_headers(Le, &*image)? {
                let (start, size) = (segment.p_vaddr(Le), segment.p_filesz(Le));
                let bytes = image.read_bytes_at(start, size).unwrap_or_default();
                match segment.p_type(Le) {
                    elf::PT_NOTE => notes.extend(bytes),
                    elf::PT_DYNAMIC => symbols = dynamic_symbols(&image, bytes).unwrap_or_default(),
                    _ => {}
                }
            }
        }
        let kernels = match image.starts_with(&elf::ELFMAG) {
            true => binary::kernels_in_notes(&notes).map_err(|fault| LoadError::Metadata(fault.message))?,
            false => Vec::new(),
        };
        let (corrects_errors, processor) = (Self::corrects_errors(family, flags), processor.clone());
        Ok(Self { file: Vec::new(), image, base, family, processor, kernels, corrects_errors, symbols })
    }
}

fn dynamic_symbols(image: &[u8], dynamic: &[u8]) -> Option<Vec<(String, Range<u64>)>> {
    let entries: &[Dyn64<Le>] = object::slice_from_all_bytes(dynamic).ok()?;
    let value = |tag| Some(entries.iter().find(|entry| entry.d_tag.get(Le) == tag)?.d_val.get(Le));
    let (table, names) = (value(elf::DT_SYMTAB)?, value(elf::DT_STRTAB)?);
    // Nothing states the table's length. Linkers put one of these straight after it.
    let following = [elf::DT_HASH, elf::DT_GNU_HASH, elf::DT_STRTAB].into_iter().filter_map(value);
    let end = following.filter(|start| *start > table).min()?;
    let symbols: &[Sym64<Le>] =
        image.read_slice_at(table, (end - table) as usize / size_of::<Sym64<Le>>()).ok()?;
    let named = |symbol: &Sym64<Le>| {
        let start = names.checked_add(symbol.st_name.get(Le).into())?;
        let name = image.read_bytes_at_until(start..image.len() as u64, 0).ok()?;
        let address = symbol.st_value.get(Le);
        Some((
            String::from_utf8_lossy(name).into_owned(),
            address..address.checked_add(symbol.st_size.get(Le))?,
        ))
    };
    Some(symbols.iter().filter_map(named).collect())
}
