//! Finds the source lines of a place in built code.

use addr2line::gimli::{DwarfSections, EndianSlice, LittleEndian};
use object::{Object, ObjectSection};
use std::path::Path;

/// The user's lines on a call stack, as `file:line` and innermost first. `stack` holds addresses in the ELF file
/// `code`, outermost first. Lines in a file that `is_skipped` are left out.
pub fn of(code: &[u8], stack: &[u64], is_skipped: impl Fn(&Path) -> bool) -> Vec<String> {
    read(code, stack, is_skipped).unwrap_or_default()
}

fn read(code: &[u8], stack: &[u64], is_skipped: impl Fn(&Path) -> bool) -> Option<Vec<String>> {
    let file = object::File::parse(code).ok()?;
    let sections = DwarfSections::load(|id| {
        file.section_by_name(id.name()).map_or(Ok(Default::default()), |section| section.uncompressed_data())
    })
    .ok()?;
    let dwarf = sections.borrow(|section| EndianSlice::new(section, LittleEndian));
    let debug_info = addr2line::Context::from_dwarf(dwarf).ok()?;
    let mut places = Vec::new();
    for address in stack.iter().rev() {
        let Ok(mut frames) = debug_info.find_frames(*address).skip_all_loads() else { continue };
        while let Ok(Some(frame)) = frames.next() {
            places.extend(frame.location.and_then(|place| place.file.zip(place.line)));
        }
    }
    Some(user_lines(places, is_skipped))
}

fn user_lines(mut places: Vec<(&str, u32)>, is_skipped: impl Fn(&Path) -> bool) -> Vec<String> {
    places.retain(|(file, line)| *line > 0 && !file.ends_with("suite.toml") && !is_skipped(Path::new(file)));
    places.dedup();
    places.iter().map(|(file, line)| format!("{file}:{line}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_lines_that_the_user_wrote() {
        let places = vec![
            ("/cache/sim/lanes.h", 6),
            ("/s/sum.h", 9),
            ("/s/k.hip", 4),
            ("/s/k.hip", 0),
            ("/x/kernel in suite.toml", 1),
        ];
        assert_eq!(user_lines(places, |file| file.starts_with("/cache")), ["/s/sum.h:9", "/s/k.hip:4"]);
    }
}
