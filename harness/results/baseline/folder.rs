//! Which file in a folder of baselines is a device's.

use crate::model::record::{CardClass, DeviceRecord, Likeness};
use std::path::{Path, PathBuf};

/// The folder has files that may be a card's baseline, and nothing says which is.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "cannot tell whether {} holds this card's times; copy the file that does to {own}.csv, or start a new baseline \
     with `wavecheck bench --save`",
    .candidates.iter().map(|class| format!("{class}.csv")).collect::<Vec<_>>().join(" or ")
)]
pub struct UnclearBaseline {
    own: String,
    candidates: Vec<String>,
}

/// The file that `device`'s times are saved in.
pub fn own_file(folder: &Path, device: &DeviceRecord) -> PathBuf {
    folder.join(format!("{}.csv", device.class_or_target()))
}

/// While `device` has no file of its own, the one that was saved for it under another class.
pub fn former_file(folder: &Path, device: &DeviceRecord) -> Result<Option<PathBuf>, UnclearBaseline> {
    // A folder that cannot be listed is reported when the device's own file is read.
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let class = |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".csv")?.to_owned());
    let mut classes: Vec<String> = entries.filter_map(class).collect();
    classes.sort();
    Ok(former_class(device, &classes)?.map(|class| folder.join(format!("{class}.csv"))))
}

fn former_class<'a>(
    device: &DeviceRecord,
    classes: &'a [String],
) -> Result<Option<&'a str>, UnclearBaseline> {
    let own = device.class_or_target();
    let Some(card) = device.card_class().filter(|_| !classes.iter().any(|class| class == own)) else {
        return Ok(None);
    };
    let saved: Vec<(&str, CardClass)> =
        classes.iter().filter_map(|class| Some((class.as_str(), CardClass::parse(class)?))).collect();
    let Some(best) = saved.iter().filter_map(|(_, saved)| card.likeness(saved)).min() else {
        return Ok(None);
    };
    let found: Vec<_> = saved.iter().filter(|(_, saved)| card.likeness(saved) == Some(best)).collect();
    // A file that names no model may be the one that another kind of card has moved on from.
    let has_other_owner = |file: &CardClass| {
        saved.iter().any(|(_, other)| other != file && other.has_pci_id() && other.likeness(file).is_some())
    };
    match found[..] {
        [(class, file)] if best != Likeness::Possible || !has_other_owner(file) => Ok(Some(class)),
        _ => Err(UnclearBaseline {
            own: own.to_owned(),
            candidates: found.iter().map(|(class, _)| (*class).to_owned()).collect(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_file_that_a_card_had_under_any_name() {
        let (mi210, mi250) = ("gfx90a-amd-instinct-mi210-104cu", "gfx90a-amd-instinct-mi250x-mi250-104cu");
        let (empty, generic) = ("gfx90a-104cu", "gfx90a-amd-radeon-graphics-104cu");
        let (own, other) = ("gfx90a-pci-740f-104cu", "gfx90a-pci-740c-104cu");
        for (name, files, expected) in [
            ("AMD Instinct MI210", &[mi210, own][..], Ok(None)),
            ("AMD Instinct MI210", &[empty, mi210, mi250], Ok(Some(mi210))),
            ("AMD Instinct MI210", &[generic, mi250, "notes"], Ok(Some(generic))),
            ("", &[mi210, mi250], Ok(Some(mi210))),
            ("", &[empty, mi210, other], Ok(Some(empty))),
            ("", &[mi250, other, "gfx90a-110cu"], Ok(None)),
            ("AMD Instinct MI210", &[empty, generic], Err(2)),
            ("AMD Instinct MI210", &[empty, other], Err(1)),
        ] {
            let device =
                DeviceRecord { class: Some(own.into()), name: Some(name.into()), ..Default::default() };
            let classes: Vec<String> = files.iter().map(|file| (*file).to_owned()).collect();
            let found = former_class(&device, &classes).map_err(|unclear| unclear.candidates.len());
            assert_eq!(found, expected, "`{name}` among {files:?}");
        }
    }
}
