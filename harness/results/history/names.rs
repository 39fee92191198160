//! What a history calls its machines and its files.

use crate::model::record::{DeviceRecord, Record};

/// The most characters that one name adds to a file name.
const SLUG_LENGTH: usize = 48;

/// The machine that `device`'s results are filed under.
pub fn machine_of<'a>(record: &'a Record, device: &'a DeviceRecord) -> &'a str {
    let given = |name: &'a Option<String>| name.as_deref().map(str::trim).filter(|name| !name.is_empty());
    given(&record.machine).or(given(&device.class)).unwrap_or(&device.target)
}

/// A readable part of a file name that means nothing to a shell, a URL or a path.
/// Different names can share a slug, so a file name also needs a hash.
pub fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
    let words = words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(SLUG_LENGTH);
    slug.trim_end_matches(['.', '-']).to_owned()
}

/// The start of the name of `record`'s file, which sorts by date.
pub fn file_prefix(record: &Record) -> String {
    let date = record.date.map(|date| date.strftime("%Y%m%dT%H%M%SZ").to_string());
    let machine = record.devices.first().map(|device| machine_of(record, device));
    let names = [record.label.as_deref(), machine, Some(&record.command)].into_iter().flatten().map(slug);
    date.into_iter().chain(names).filter(|part| !part.is_empty()).map(|part| part + "-").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_cannot_leave_its_folder() {
        for (name, expected) in [
            ("gemm/f16/k=64,m=64", "gemm-f16-k-64-m-64"),
            ("../../etc/passwd", "etc-passwd"),
            ("ROCm 6.10.0", "rocm-6.10.0"),
            ("$(rm -rf ~); <b>é", "rm-rf-b"),
            ("..", ""),
        ] {
            assert_eq!(slug(name), expected);
        }
        assert_eq!(slug(&"x".repeat(1000)).len(), SLUG_LENGTH);
    }

    #[test]
    fn a_machine_is_its_name_else_its_class_else_its_target() {
        let mut device = DeviceRecord { target: "gfx90a".into(), ..Default::default() };
        let mut record = Record::default();
        assert_eq!(machine_of(&record, &device), "gfx90a");
        device.class = Some("mi210".into());
        assert_eq!(machine_of(&record, &device), "mi210");
        record.machine = Some("rack-3".into());
        assert_eq!(machine_of(&record, &device), "rack-3");
    }
}
