//! Puts a code object into memory.

use super::error::LoadError;
use crate::binary;
use crate::emulator::isa::Family;
use crate::emulator::memory::{Allocation, Memory, Use};
use crate::model::chip::{Processor, Vendor};
use object::{
    FileFlags, Object, ObjectKind, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationFlags,
    RelocationTarget, SymbolKind,
};
use std::collections::BTreeSet;
use std::ops::Range;

/// The most memory that a code object may ask for.
const LARGEST: u64 = 1 << 30;

/// A loaded code object.
pub struct Program {
    /// The file, which has the source lines.
    pub file: Vec<u8>,
    /// Its segments, each at its own address.
    pub image: Vec<u8>,
    /// Where `image` starts in memory.
    pub base: u64,
    pub family: Family,
    pub processor: Processor,
    pub kernels: Vec<binary::Kernel>,
    pub(super) corrects_errors: bool,
    /// Its functions and variables, with their addresses in `image`.
    pub(super) symbols: Vec<(String, Range<u64>)>,
}

impl Program {
    /// Loads `file` at `base`, where 1 GiB must be free. It must have been built for `processor`.
    pub fn load(
        file: Vec<u8>,
        processor: &Processor,
        base: u64,
        memory: &mut Memory,
    ) -> Result<Self, LoadError> {
        let family = Family::of(processor).ok_or_else(|| LoadError::Target(processor.name.clone()))?;
        let elf = object::File::parse(&*file)?;
        if elf.kind() == ObjectKind::Relocatable {
            return Err(LoadError::NotLinked);
        }
        let kernels =
            binary::kernels(&file, Vendor::Amd).map_err(|fault| LoadError::Metadata(fault.message))?;
        let (mut image, mut segments) = (Vec::new(), Vec::new());
        // Segments that repeated the same bytes could make a small file into any amount of code to decode.
        let mut copied = 0;
        for segment in elf.segments() {
            let (start, data) = (segment.address(), segment.data()?);
            copied += data.len();
            let end = start.saturating_add(segment.size().max(data.len() as u64));
            if end > LARGEST || start < image.len() as u64 || copied > file.len() {
                return Err(LoadError::Segments(LARGEST));
            }
            image.resize(end as usize, 0);
            image[start as usize..][..data.len()].copy_from_slice(data);
            segments.push((start..end, segment.permissions().writable()));
        }
        relocate(&elf, &mut image, base)?;

        let named = elf
            .symbols()
            .chain(elf.dynamic_symbols())
            .filter(|symbol| symbol.is_definition() && symbol.kind() != SymbolKind::Section);
        let symbols: Vec<_> = named
            .filter_map(|symbol| {
                Some((
                    symbol.name().ok()?.to_owned(),
                    symbol.address()..symbol.address().checked_add(symbol.size())?,
                ))
            })
            .collect();
        let flags = if let FileFlags::Elf { e_flags, .. } = elf.flags() { e_flags.0 } else { 0 };
        let mut program = Self {
            corrects_errors: Self::corrects_errors(family, flags),
            file: Vec::new(),
            image,
            base,
            family,
            processor: processor.clone(),
            kernels,
            symbols,
        };
        segments
            .into_iter()
            .for_each(|(segment, is_writable)| program.allocate(segment, is_writable, memory));
        program.file = file;
        Ok(program)
    }

    /// Only code that was built with `sramecc-`, as the ELF header's `flags` say, can count on a 16-bit load keeping
    /// the other half of its register.
    pub(super) fn corrects_errors(family: Family, flags: u32) -> bool {
        family.is_cdna() && flags >> 10 & 3 != 2
    }

    /// Each `__device__` variable becomes an allocation of its own, so that a finding can name it.
    fn allocate(&self, segment: Range<u64>, is_writable: bool, memory: &mut Memory) {
        let mut cuts = BTreeSet::from([segment.start, segment.end]);
        if is_writable {
            let starts =
                self.symbols.iter().filter(|(_, place)| !place.is_empty()).map(|(_, place)| place.start);
            cuts.extend(starts.filter(|start| segment.contains(start)));
        }
        for (start, end) in cuts.iter().copied().zip(cuts.iter().copied().skip(1)) {
            let variable = self.symbol_at(start).filter(|_| is_writable);
            let name = variable.map_or("the code object".to_owned(), |name| format!("`{name}`"));
            let bytes = self.image[start as usize..end as usize].to_vec();
            memory.insert(Allocation::new(
                name,
                self.base + start,
                bytes,
                if is_writable { Use::Written } else { Use::Constant },
            ));
        }
    }

    /// The function or variable at an address in `image`.
    pub fn symbol_at(&self, address: u64) -> Option<String> {
        let (name, _) = self.symbols.iter().find(|(_, place)| place.contains(&address))?;
        Some(readable(name))
    }
}

/// A symbol as the source spells it.
pub(super) fn readable(symbol: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let demangled = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    demangled.and_then(|name| name.demangle_with_options(&options).ok()).unwrap_or_else(|| symbol.to_owned())
}

fn relocate(elf: &object::File, image: &mut [u8], base: u64) -> Result<(), LoadError> {
    for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let unsupported = || LoadError::Relocation(format!("{:?} at {offset:#x}", relocation.flags()));
        let symbol = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = elf.dynamic_symbol_table().ok_or_else(unsupported)?.symbol_by_index(index)?;
                match (symbol.is_undefined(), symbol.is_weak()) {
                    (true, true) => 0,
                    (true, false) => return Err(LoadError::Undefined(readable(symbol.name()?))),
                    (false, _) => base.wrapping_add(symbol.address()),
                }
            }
            _ => base,
        };
        let value = symbol.wrapping_add_signed(relocation.addend()).to_le_bytes();
        let RelocationFlags::Elf { r_type } = relocation.flags() else { return Err(unsupported()) };
        // R_AMDGPU_ABS32_LO and _HI, _ABS64, _ABS32 and _RELATIVE64.
        let bytes = match r_type.0 {
            0 => continue,
            1 | 6 => &value[..4],
            2 => &value[4..],
            3 | 13 => &value[..],
            _ => return Err(unsupported()),
        };
        let place = image.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
        place.ok_or_else(unsupported)?.copy_from_slice(bytes);
    }
    Ok(())
}
