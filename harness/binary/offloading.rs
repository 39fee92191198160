//! The `.llvm.offloading` section, in which OpenMP and clang's new driver keep one image for each target.

use super::FormatError;
use super::bundle::{Bundle, target_of};
use super::contents::Contents;
use super::fields::{number, slice};

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";
const WHAT: &str = "an offloading image's header";
const HEADER_LENGTH: u64 = 32;
const ENTRY_LENGTH: u64 = 40;
const MOST_STRINGS: u64 = 64;
const LONGEST_STRING: usize = 256;

/// Adds the images to `contents`. A translation unit has one image for each target, so a repeated target starts the
/// next unit. `sources` counts the source files that a relocatable object names. It is the only sign that `ld -r`
/// joined several units.
pub fn read(mut bytes: &[u8], sources: Option<usize>, contents: &mut Contents) -> Result<(), FormatError> {
    let mut bundles: Vec<Bundle> = Vec::new();
    while let Some(padding) = bytes.iter().position(|byte| *byte != 0) {
        bytes = &bytes[padding..];
        let version = number(bytes, 4, 4, WHAT)?;
        if !bytes.starts_with(MAGIC) {
            contents.mark_unchecked("its offloading section is in an unknown format");
            break;
        }
        if !(1..=2).contains(&version) {
            contents.mark_newer_bundle(format_args!(
                "its offloading section is in an unknown format, version {version}"
            ));
            break;
        }
        let binary = slice(bytes, 0, number(bytes, 8, 8, WHAT)?, "an offloading image")?;
        slice(binary, 0, HEADER_LENGTH, WHAT)?;
        let count = if version == 1 { 1 } else { number(binary, 24, 8, WHAT)? };
        let entries = slice(binary, number(binary, 16, 8, WHAT)?, count.saturating_mul(ENTRY_LENGTH), WHAT)?;
        for entry in entries.chunks(ENTRY_LENGTH as usize) {
            let (id, size) = image(binary, entry, version)?;
            let repeats = |bundle: &Bundle| target_of(&id).is_some_and(|id| bundle.targets.contains(&id));
            if bundles.last().is_none_or(repeats) {
                bundles.push(Bundle::default());
            }
            bundles.last_mut().expect("there is one by now").add(&id, size);
        }
        bytes = &bytes[binary.len()..];
    }
    if sources.is_some_and(|sources| !are_units(&bundles, sources)) {
        contents.mark_unchecked(
            "it is stripped or joined by `ld -r`, so its offloading images cannot be told apart by unit",
        );
    }
    contents.bundles.extend(bundles);
    Ok(())
}

/// Whether each of `bundles` is surely one translation unit. Two units that share no target would have been read as
/// one bundle.
fn are_units(bundles: &[Bundle], sources: usize) -> bool {
    bundles.iter().all(|bundle| {
        *bundle == bundles[0] && (bundles.len() == sources || bundle.targets.len() + bundle.others.len() <= 1)
    })
}

/// An entry's id in a bundle's form, and the size of its code.
fn image(binary: &[u8], entry: &[u8], version: u64) -> Result<(String, u64), FormatError> {
    let field = |offset| number(entry, offset, 8, WHAT);
    let size = slice(binary, field(24)?, field(32)?, "an offloading image's code")?.len() as u64;
    let pair_length = if version == 1 { 16 } else { 24 };
    let pairs = slice(binary, field(8)?, field(16)?.min(MOST_STRINGS) * pair_length, WHAT)?;
    let (mut triple, mut arch) = (String::new(), String::new());
    for pair in pairs.chunks(pair_length as usize) {
        let text = |at| {
            let start = number(pair, at, 8, WHAT)?;
            slice(binary, start, 1, WHAT)?;
            let letters = binary[start as usize..].iter().take(LONGEST_STRING).take_while(|byte| **byte != 0);
            Ok(letters.map(|byte| char::from(*byte)).collect::<String>())
        };
        match text(0)?.as_str() {
            "triple" => triple = text(8)?,
            "arch" => arch = text(8)?,
            _ => {}
        }
    }
    Ok((format!("{triple}-{arch}"), size))
}
