//! Compares the outputs that two runs of a case dumped, bit for bit.

use crate::model::record::{ElementDifference, OutputDifference};
use std::path::Path;
use std::{fs, io};

const ENDING: &str = ".output.npy";
/// How many elements of one output a record lists, and how many a message.
const RECORDED: usize = 100;
const SHOWN: usize = 4;

/// The outputs that differ between the two folders. It is an error if they do not hold the same ones, or none.
pub fn differences(card: &Path, emulator: &Path) -> io::Result<Vec<OutputDifference>> {
    let names = outputs(card)?;
    if names.is_empty() || names != outputs(emulator)? {
        return Err(io::Error::other("the two runs did not leave the same outputs"));
    }
    let mut found = Vec::new();
    for output in names {
        let [ours, theirs] =
            [card, emulator].map(|folder| fs::read(folder.join(format!("{output}{ENDING}"))));
        let (ours, theirs) = (ours?, theirs?);
        let mut data = &ours[..];
        let elements = npyz::NpyHeader::from_reader(&mut data)?.len();
        let header = ours.len() - data.len();
        if ours.len() != theirs.len() || ours[..header] != theirs[..header] {
            return Err(io::Error::other(format!("`{output}` has two shapes")));
        }
        let size = (data.len() / elements.max(1) as usize).max(1);
        let unequal =
            || data.chunks(size).zip(theirs[header..].chunks(size)).zip(0..).filter(|((a, b), _)| a != b);
        let element =
            |((card, emulator), index)| ElementDifference { index, card: hex(card), emulator: hex(emulator) };
        let (differing, first) = (unequal().count() as u64, unequal().take(RECORDED).map(element).collect());
        found.extend((differing > 0).then_some(OutputDifference { output, elements, differing, first }));
    }
    Ok(found)
}

pub fn describe(difference: &OutputDifference) -> String {
    let OutputDifference { output, elements, differing, first } = difference;
    let shown = first.iter().take(SHOWN).map(|ElementDifference { index, card, emulator }| {
        format!("\n  element {index} is {card} on the card, and {emulator} on the emulator")
    });
    format!(
        "{differing} of {elements} elements of `{output}` differ in their bits{}",
        String::from_iter(shown)
    )
}

fn outputs(folder: &Path) -> io::Result<Vec<String>> {
    let name = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(ENDING)?.to_owned());
    let mut names: Vec<String> = fs::read_dir(folder)?.flatten().filter_map(name).collect();
    names.sort();
    Ok(names)
}

fn hex(little_endian: &[u8]) -> String {
    little_endian.iter().rev().fold("0x".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}
