//! Finds the source lines of a place in a built kernel.

use addr2line::gimli::{DwarfSections, EndianSlice, NativeEndian};
use object::{Object, ObjectSection};
use std::path::{Path, PathBuf};

/// The user's lines on a call stack, as `file:line` and innermost first. `calls` holds the return addresses as
/// offsets into `library`, outermost first. Lines in the `skipped` folders are left out.
pub fn of(library: &Path, calls: &[usize], skipped: &[PathBuf]) -> Vec<String> {
    read(library, calls, skipped).unwrap_or_default()
}

fn read(library: &Path, calls: &[usize], skipped: &[PathBuf]) -> Option<Vec<String>> {
    let bytes = std::fs::read(library).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    let sections = DwarfSections::load(|id| {
        file.section_by_name(id.name()).map_or(Ok(Default::default()), |section| section.uncompressed_data())
    })
    .ok()?;
    let dwarf = sections.borrow(|section| EndianSlice::new(section, NativeEndian));
    let debug_info = addr2line::Context::from_dwarf(dwarf).ok()?;
    let mut places = Vec::new();
    for call in calls.iter().rev() {
        // A return address belongs to the instruction after the call.
        let frames = debug_info.find_frames(call.saturating_sub(1) as u64).skip_all_loads();
        let Ok(mut frames) = frames else { continue };
        while let Ok(Some(frame)) = frames.next() {
            places.extend(frame.location.and_then(|place| place.file.zip(place.line)));
        }
    }
    Some(user_lines(places, skipped))
}

fn user_lines(mut places: Vec<(&str, u32)>, skipped: &[PathBuf]) -> Vec<String> {
    let is_skipped = |file: &str| skipped.iter().any(|folder| Path::new(file).starts_with(folder));
    places.retain(|(file, line)| *line > 0 && !file.ends_with("suite.toml") && !is_skipped(file));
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
        assert_eq!(user_lines(places, &["/cache".into()]), ["/s/sum.h:9", "/s/k.hip:4"]);
    }
}
