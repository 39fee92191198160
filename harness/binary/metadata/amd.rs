//! AMD code objects, version 3 and later, as LLVM's AMDGPUUsage describes them.

use super::kernel::{Argument, Kernel, MetadataError};
use crate::model::record::Resources;
use crate::model::status::Fault;
use object::elf::{FileHeader64, NoteType};
use object::read::elf::NoteIterator;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SymbolKind,
};
use serde::Deserialize;
use std::sync::Arc;

const NT_AMDGPU_METADATA: NoteType = NoteType(32);

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelMetadata>,
    #[serde(rename = "amdhsa.printf", default)]
    printf_formats: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct KernelMetadata {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    descriptor: String,
    #[serde(rename = ".max_flat_workgroup_size")]
    largest_block: Option<u32>,
    #[serde(rename = ".args")]
    arguments: Vec<Argument>,
    #[serde(rename = ".wavefront_size")]
    wave: Option<u32>,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".agpr_count")]
    accumulator_registers: Option<u32>,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: u32,
    #[serde(rename = ".vgpr_spill_count")]
    vector_spills: u32,
    #[serde(rename = ".sgpr_spill_count")]
    scalar_spills: u32,
}

pub(super) fn kernels(file: &object::File) -> Result<Vec<Kernel>, MetadataError> {
    noted_kernels(file.section_by_name(".note").and_then(|section| section.data().ok()).unwrap_or_default())
}

pub(super) fn noted_kernels(notes: &[u8]) -> Result<Vec<Kernel>, MetadataError> {
    let notes =
        NoteIterator::<FileHeader64<LittleEndian>>::new(LittleEndian, 4, notes)?.map_while(Result::ok);
    // A file that was linked from several objects has one note for each.
    let notes: Vec<_> = notes.filter(|note| note.n_type(LittleEndian) == NT_AMDGPU_METADATA).collect();
    if notes.is_empty() {
        return Err(MetadataError::NoNote);
    }
    let (mut entries, mut printf_formats) = (Vec::new(), Vec::new());
    for note in notes {
        let metadata: Metadata = rmp_serde::from_slice(note.desc())?;
        entries.extend(metadata.kernels);
        printf_formats.extend(metadata.printf_formats);
    }
    let printf_formats: Arc<[String]> = printf_formats.into();
    let kernel = |entry: KernelMetadata| Kernel {
        symbol: entry.name,
        parameter_sizes: entry
            .arguments
            .iter()
            .filter(|argument| !argument.is_hidden())
            .map(|argument| argument.size)
            .collect(),
        wave: entry.wave,
        arguments: entry.arguments,
        largest_block: entry.largest_block,
        descriptor: entry.descriptor,
        printf_formats: Arc::clone(&printf_formats),
        resources: Resources {
            vector_registers: entry.vector_registers,
            scalar_registers: Some(entry.scalar_registers),
            accumulator_registers: entry.accumulator_registers,
            shared_bytes: entry.shared_bytes,
            scratch_bytes: entry.scratch_bytes,
            vector_spills: Some(entry.vector_spills),
            scalar_spills: Some(entry.scalar_spills),
        },
    };
    Ok(entries.into_iter().map(kernel).collect())
}

/// The mangled name of each of a translation unit's kernels, from the variable that holds its address.
pub fn addressed_symbols(code: &[u8], count: usize) -> Result<Vec<String>, Fault> {
    let file = object::File::parse(code).map_err(Fault::error)?;
    let symbol = |index| {
        let variable = file.symbol_by_name(&format!("wavecheck_address_{index}"))?.address();
        let (_, relocation) = file.dynamic_relocations()?.find(|(address, _)| *address == variable)?;
        let kernel = match relocation.target() {
            RelocationTarget::Symbol(index) => file.dynamic_symbol_table()?.symbol_by_index(index).ok()?,
            _ => file.symbols().find(|symbol| {
                symbol.kind() == SymbolKind::Text && symbol.address().cast_signed() == relocation.addend()
            })?,
        };
        kernel.name().ok().map(str::to_owned)
    };
    let missing =
        || Fault::error("the built code does not say where its kernels are; check the variant's `flags`");
    (0..count).map(|index| symbol(index).ok_or_else(missing)).collect()
}

/// Whether the descriptor of `kernel` sets RDNA's `WGP_MODE`. On older chips that bit is 0.
pub fn spans_two_units(code: &[u8], kernel: &Kernel) -> Option<bool> {
    const COMPUTE_PGM_RSRC1: usize = 48;
    let word = symbol_bytes(code, &kernel.descriptor)?.get(COMPUTE_PGM_RSRC1..)?.first_chunk()?;
    Some(u32::from_le_bytes(*word) >> 29 & 1 == 1)
}

/// What `code` holds at the symbol of this name.
pub fn symbol_bytes<'a>(code: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let file = object::File::parse(code).ok()?;
    let symbol = file.symbols().chain(file.dynamic_symbols()).find(|symbol| symbol.name() == Ok(name))?;
    file.section_by_index(symbol.section_index()?).ok()?.data_range(symbol.address(), symbol.size()).ok()?
}
