//! NVIDIA cubins. The attribute numbers are the ones that `cuobjdump -elf` prints by name.

use super::kernel::{Kernel, MetadataError};
use crate::model::record::Resources;
use object::{Object, ObjectSection, ObjectSymbol};

const FRAME_SIZE: u8 = 0x11;
const MIN_STACK_SIZE: u8 = 0x12;
const KPARAM_INFO: u8 = 0x17;
const REGCOUNT: u8 = 0x2f;
/// In `st_other`, marks a function as a kernel.
const ENTRY: u8 = 0x10;

pub(super) fn kernels(file: &object::File) -> Result<Vec<Kernel>, MetadataError> {
    let section =
        |name: &str| file.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default();
    let shared_info = attributes(section(".nv.info"));
    // From sm_90 on, each kernel's shared memory starts with a part that the system keeps.
    let reserved = if file.section_by_name(".nv.shared.reserved.0").is_some() { 1024 } else { 0 };
    let mut kernels = Vec::new();
    for symbol in file.symbols() {
        let is_kernel =
            matches!(symbol.flags(), object::SymbolFlags::Elf { st_other, .. } if st_other.0 & ENTRY != 0);
        if !is_kernel || symbol.kind() != object::SymbolKind::Text {
            continue;
        }
        let name = symbol.name()?;
        let of_kernel = |wanted: u8| {
            let own = |(attribute, words): &&(u8, Vec<u32>)| {
                *attribute == wanted && words.first() == Some(&(symbol.index().0 as u32))
            };
            shared_info.iter().find(own).and_then(|(_, words)| words.get(1).copied()).unwrap_or(0)
        };
        let parameter = |(attribute, words): (u8, Vec<u32>)| match (attribute, &words[..]) {
            (KPARAM_INFO, [_, place, details]) => Some((place & 0xffff, (details >> 18) as usize)),
            _ => None,
        };
        let mut parameters: Vec<_> =
            attributes(section(&format!(".nv.info.{name}"))).into_iter().filter_map(parameter).collect();
        parameters.sort_unstable();
        kernels.push(Kernel {
            symbol: name.to_owned(),
            parameter_sizes: parameters.into_iter().map(|(_, size)| size).collect(),

            resources: Resources {
                vector_registers: of_kernel(REGCOUNT),
                shared_bytes: file
                    .section_by_name(&format!(".nv.shared.{name}"))
                    .map_or(0, |section| (section.size() as u32).saturating_sub(reserved)),
                // The stack's size is all ones where recursion leaves it unknown.
                scratch_bytes: Some(of_kernel(MIN_STACK_SIZE))
                    .filter(|size| *size != u32::MAX)
                    .unwrap_or(of_kernel(FRAME_SIZE)),
                ..Resources::default()
            },
            ..Kernel::default()
        });
    }
    Ok(kernels)
}

/// Each attribute that has a payload. A record is a format, an attribute, and two bytes of value or of length.
fn attributes(mut bytes: &[u8]) -> Vec<(u8, Vec<u32>)> {
    const WITH_PAYLOAD: u8 = 4;
    let mut found = Vec::new();
    while let Some((&[format, attribute, low, high], rest)) = bytes.split_first_chunk() {
        let length = if format == WITH_PAYLOAD { u16::from_le_bytes([low, high]).into() } else { 0 };
        let Some((payload, rest)) = rest.split_at_checked(length) else { break };
        found.push((attribute, payload.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()));
        bytes = rest;
    }
    found
}
