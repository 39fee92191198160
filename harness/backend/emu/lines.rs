//! The source lines of a code object's instructions.

use crate::backend::lines;
use object::{Object, ObjectSection};
use std::path::{Path, PathBuf};

/// Parts of the paths of the toolchain's own headers. hipRTC unpacks its headers into a folder that comgr names.
const TOOLCHAIN_HEADERS: [&str; 6] =
    ["hiprtc_runtime.h", "/comgr-", "/include/hip/", "/lib/clang/", "/include/c++/", "/usr/include/"];

/// `place`, which is `file:line`, with the text of that line if it is an assertion. hipRTC's `assert` only traps.
pub fn with_assertion(place: String) -> String {
    let text = place.rsplit_once(':').and_then(|(file, line)| {
        let source = std::fs::read_to_string(Some(file).filter(|file| Path::new(file).is_file())?).ok()?;
        let text = source.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?)?;
        text.contains("assert").then(|| text.trim().to_owned())
    });
    text.map(|text| format!("{place}: {text}")).unwrap_or(place)
}

/// A file with a line table for the code that ran.
pub struct LineTable {
    file: Vec<u8>,
    /// What to add to an address in the code that ran, to get the same place in `file`.
    shift: u64,
    /// Folders of headers that the user did not write.
    skipped: Vec<PathBuf>,
}

impl LineTable {
    /// `None` unless `file` has a line table and exactly the machine code of `ran`. A line from other code would mislead.
    pub fn new(ran: &[u8], file: Vec<u8>, skipped: Vec<PathBuf>) -> Option<Self> {
        let (ours, theirs) = (object::File::parse(ran).ok()?, object::File::parse(&*file).ok()?);
        theirs.section_by_name(".debug_line")?;
        let (ours, theirs) = (ours.section_by_name(".text")?, theirs.section_by_name(".text")?);
        let shift = theirs.address().wrapping_sub(ours.address());
        (ours.data().ok()? == theirs.data().ok()?).then_some(Self { file, shift, skipped })
    }

    /// The table of the code that ran itself, if it has one.
    pub fn own(file: Vec<u8>) -> Option<Self> {
        object::File::parse(&*file).ok()?.section_by_name(".debug_line")?;
        Some(Self { file, shift: 0, skipped: Vec::new() })
    }

    /// The user's lines on `stack`, innermost first.
    pub fn lines(&self, stack: &[u32]) -> Vec<String> {
        let stack: Vec<u64> = stack.iter().map(|at| self.shift.wrapping_add((*at).into())).collect();
        lines::of(&self.file, &stack, |file: &Path| {
            self.skipped.iter().any(|folder| file.starts_with(folder))
                || TOOLCHAIN_HEADERS.iter().any(|part| file.to_string_lossy().contains(part))
        })
    }
}
