//! The device code of an ELF file: the file itself, or sections of a host library, program or object.

use super::FormatError;
use super::bundle::{self, Bundle};
use super::contents::Contents;
use super::fields::slice;
use super::{code_object, offloading, section};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};
use regex::bytes::Regex;
use std::sync::LazyLock;

pub const MAGIC: &[u8] = b"\x7fELF";

/// A section's name, and its bytes unless it takes no room in the file.
type Section<'a> = (&'a [u8], Option<&'a [u8]>);

/// Every section, checked to lie within the file.
pub fn sections(bytes: &[u8]) -> Result<Vec<Section<'_>>, FormatError> {
    let mut sections = Vec::new();
    for section in object::File::parse(bytes).map_err(FormatError::Elf)?.sections() {
        let name = section.name_bytes().map_err(FormatError::Elf)?;
        let data = section.file_range().map(|(offset, size)| match size {
            0 => Ok(&[][..]),
            _ => slice(bytes, offset, size, format_args!("the section {}", name.escape_ascii())),
        });
        sections.push((name, data.transpose()?));
    }
    Ok(sections)
}

pub fn read(bytes: &[u8], contents: &mut Contents) -> Result<(), FormatError> {
    let sections = sections(bytes)?;
    let has = |prefix: &[u8]| sections.iter().any(|(name, _)| name.starts_with(prefix));
    // A separate debug file keeps the headers of the loaded sections and none of their bytes.
    if sections.iter().any(|(name, data)| matches!(*name, b".text" | b".hipFatBinSegment") && data.is_none())
    {
        contents.debug_only = true;
        return Ok(());
    }
    if code_object::is_device_code(bytes) {
        match code_object::target(bytes) {
            Ok(target) => contents.loose.push(target),
            Err(reason) => contents.mark_unchecked(reason),
        }
        return Ok(());
    }
    if has(b".rocm_kpack") {
        contents.mark_unchecked("its device code is external, in kpack archives");
        return Ok(());
    }
    if has(b".nv_fatbin") || has(b"__nv_relfatbin") {
        contents.mark_unchecked("it holds a CUDA fat binary, which `cuobjdump --list-elf` reads");
    }

    // An object built with -fgpu-rdc has one section for each entry.
    let mut relocatable = Bundle::default();
    for (name, data) in &sections {
        let data = data.unwrap_or_default();
        match *name {
            b".hip_fatbin" => section::read(data, contents).map_err(|error| error.within(".hip_fatbin"))?,
            b".llvm.offloading" => offloading::read(data, sources(bytes), contents)?,
            _ => {}
        }
        if let Some(id) = name.strip_prefix(bundle::MAGIC) {
            relocatable.add(&String::from_utf8_lossy(id), data.len() as u64);
            // The host's section is one byte in each unit, and `ld -r` joins sections of the same name.
            if id.starts_with(b"host-") && data.len() > 1 {
                let units = data.len();
                contents.mark_unchecked(format!(
                    "it joins {units} -fgpu-rdc units, whose targets cannot be told apart"
                ));
            }
        }
    }
    if relocatable != Bundle::default() {
        contents.bundles.push(relocatable);
    }
    if contents.bundles.is_empty() && contents.unchecked.is_none() {
        if has(b".hip_fatbin") || has(b".hipFatBinSegment") {
            contents.mark_unchecked("it registers device code that is external to the file");
        } else if let Some(offset) = embedded(bytes) {
            contents.mark_unchecked(format!("it holds device code as data, at offset {offset}"));
        }
    } else {
        // A file that has bundles is searched only in its data sections, so that most of a large library is never
        // read.
        let is_data = |name: &[u8]| {
            [&b".rodata"[..], b".data", b".lrodata", b".ldata"].iter().any(|start| name.starts_with(start))
        };
        let holds_code = |(name, data): &&Section| is_data(name) && data.and_then(embedded).is_some();
        if let Some((name, _)) = sections.iter().find(holds_code) {
            contents.mark_unchecked(format!("it also holds device code as data, in {}", name.escape_ascii()));
        }
    }
    Ok(())
}

/// How many source files a relocatable object names, or `None` for a file that is linked.
fn sources(bytes: &[u8]) -> Option<usize> {
    let file = object::File::parse(bytes).ok().filter(|file| file.kind() == ObjectKind::Relocatable)?;
    Some(file.symbols().filter(|symbol| symbol.kind() == SymbolKind::File).count())
}

/// Where `bytes` hold a code object or a bundle in an array, to load by hand.
fn embedded(bytes: &[u8]) -> Option<usize> {
    // The magic words alone are also in every program that reads these formats, so the next fields count too.
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"\x7fELF\x02\x01\x01.{11}[\xbe\xe0]\x00\x01\x00\x00\x00",
            r"__CLANG_OFFLOAD_BUNDLE__[^\x00]\x00{7}.{17}\x00{7}(host|hip|hcc|openmp)",
            r"CCOB[\x01-\x03]\x00(\x00\x00.{12,24}\x78|\x01\x00.{12,24}\x28\xb5\x2f\xfd)",
            // A newer version may have a longer header.
            r"CCOB[\x04-\x1f]\x00(\x00\x00.{12,56}\x78|\x01\x00.{12,56}\x28\xb5\x2f\xfd)",
            r"\x50\xed\x55\xba\x01\x00\x10\x00",
        ];
        Regex::new(&format!("(?s-u){}", forms.join("|"))).expect("the pattern is valid")
    });
    START.find(bytes).map(|found| found.start())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::samples::{bundle, host_object, pack, packings};
    use proptest::prelude::*;

    #[test]
    fn relocatable_units_that_were_joined_are_not_checked() {
        for (units, checked) in [(1, true), (2, false)] {
            let object = host_object(&[
                ("__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx90a", b"code"),
                ("__CLANG_OFFLOAD_BUNDLE__host-x86_64-pc-linux-gnu-", &vec![0; units]),
                ("__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx1030", b"code"),
            ]);
            let contents = Contents::of("k.o", &object).unwrap();
            assert_eq!((contents.bundles[0].targets.len(), contents.unchecked.is_none()), (2, checked));
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_corrupted_object_gives_an_error_or_no_more_targets_than_it_had(
            packing in prop::sample::select(packings()),
            changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
        ) {
            let mut bytes = host_object(&[(".hip_fatbin", &pack(&bundle(&[("gfx1030", b"code")]), packing))]);
            let targets = |bytes: &[u8]| {
                Contents::of("k.o", bytes).map(|found| found.bundles.iter().flat_map(|one| &one.targets).count())
            };
            prop_assert_eq!(targets(&bytes).unwrap(), 1);
            for (place, byte) in changes {
                *place.get_mut(&mut bytes) = byte;
            }
            prop_assert!(targets(&bytes).unwrap_or(0) <= 1);
        }
    }
}
