//! The target of a loose AMD code object or cubin, from its ELF header as LLVM's `ELF.h` defines it.

use super::FormatError;
use super::fields::number;
use crate::model::chip::TargetId;

const EM_CUDA: u64 = 190;
const EM_AMDGPU: u64 = 224;
const OS_ABI_HSA: u64 = 64;

/// `EF_AMDGPU_MACH` values from 0x20 on, without their `gfx`. A dash stands for one that is unassigned.
const MACHINES: &str = "\
    600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 \
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a \
    940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950 \
    - 9-generic 10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic 1251 12-5-generic - - - 9-4-generic";

/// Whether an ELF file is for a GPU.
pub fn is_device_code(elf: &[u8]) -> bool {
    matches!(number(elf, 18, 2, "the machine"), Ok(EM_AMDGPU | EM_CUDA))
}

/// The target of an ELF file that is for a GPU, or why it cannot be told.
pub fn target(elf: &[u8]) -> Result<TargetId, FormatError> {
    let field = |offset, size| number(elf, offset, size, "the ELF header");
    if field(4, 1)? != 2 {
        return Err(FormatError::Elf32);
    }
    let (os_abi, abi_version, flags) = (field(7, 1)?, field(8, 1)?, field(48, 4)?);
    if field(18, 2)? == EM_CUDA {
        let shift = if abi_version >= 8 { 8 } else { 0 };
        return Ok(TargetId::bare(&format!("sm_{}", flags >> shift & 0xff)));
    }
    if os_abi != OS_ABI_HSA || abi_version == 0 {
        return Err(FormatError::UnsupportedAbi);
    }
    let machine = flags & 0xff;
    let name = machine.checked_sub(0x20).and_then(|index| MACHINES.split(' ').nth(index as usize));
    let Some(name) = name.filter(|name| *name != "-") else {
        return stated_target(elf).ok_or(FormatError::UnknownChip(machine));
    };
    let mut id = TargetId::bare(&format!("gfx{name}"));
    if abi_version == 1 {
        // Version 3 has one bit for each feature and no "either", so a clear bit means off where the chip has it.
        let table = crate::model::chip::Table::builtin();
        let setting = |feature: &str, bit: u64| {
            let chip = table.processor(&id.processor)?;
            chip.features.contains(feature).then_some(flags & bit != 0)
        };
        (id.xnack, id.sramecc) = (setting("xnack", 0x100), setting("sramecc", 0x200));
    } else {
        let setting = |bits: u64| (bits & 2 != 0).then_some(bits & 1 != 0);
        (id.xnack, id.sramecc) = (setting(flags >> 8), setting(flags >> 10));
    }
    Ok(id)
}

/// The metadata's `amdhsa.target`, which names a chip that is newer than the list above.
fn stated_target(elf: &[u8]) -> Option<TargetId> {
    let key = regex::bytes::Regex::new(r"(?-u)\xadamdhsa\.target").expect("the pattern is valid");
    let triple: String = rmp_serde::from_slice(&elf[key.find(elf)?.end()..]).ok()?;
    super::bundle::target_of(&triple)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(machine: u64, os_abi: u8, abi_version: u8, flags: u32) -> Vec<u8> {
        let mut elf = [&b"\x7fELF\x02\x01\x01"[..], &[os_abi, abi_version], &[0; 55]].concat();
        elf[18] = machine as u8;
        elf[48..52].copy_from_slice(&flags.to_le_bytes());
        elf
    }

    #[test]
    fn decodes_each_version_of_the_flags() {
        for (elf, expected) in [
            (header(EM_AMDGPU, 64, 3, 0x53f), Some("gfx90a")),
            (header(EM_AMDGPU, 64, 2, 0xe3f), Some("gfx90a:sramecc+:xnack-")),
            (header(EM_AMDGPU, 64, 4, 0x0100_0054), Some("gfx11-generic")),
            (header(EM_AMDGPU, 64, 1, 0x22f), Some("gfx906:sramecc+:xnack-")),
            (header(EM_AMDGPU, 64, 1, 0x036), Some("gfx1030")),
            (header(EM_AMDGPU, 65, 0, 0x036), None),
            (header(EM_AMDGPU, 64, 3, 0x0ee), None),
            (header(EM_CUDA, 51, 7, 0x005a_055a), Some("sm_90")),
            (header(EM_CUDA, 65, 8, 0x0600_5a04), Some("sm_90")),
        ] {
            assert_eq!(target(&elf).ok().map(|id| id.to_string()).as_deref(), expected);
        }
    }

    #[test]
    fn a_new_chip_is_named_by_its_metadata() {
        let note = b"\xadamdhsa.target\xbaamdgcn-amd-amdhsa--gfx1170\xaeamdhsa.version";
        let elf = [&header(EM_AMDGPU, 64, 3, 0x0ee)[..], note].concat();
        assert_eq!(target(&elf).unwrap(), TargetId::bare("gfx1170"));
    }
}
