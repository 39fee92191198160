//! The order of labels: releases as versions, the rest by date.

use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Suffixes that come before the release itself, earliest first.
const STAGES: [&[&str]; 5] =
    [&["dev", "snapshot", "nightly"], &["alpha", "a"], &["beta", "b"], &["pre", "preview"], &["rc"]];

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([^0-9]*?)v?([0-9]{1,9}(?:\.[0-9]{1,9})*)[-_.~+ ]*([a-z]*)(.*)$").expect("a valid pattern")
});

/// A key under which `n=9` sorts before `n=10`.
pub fn natural(name: &str) -> Vec<(usize, String)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = |run: &[u8]| {
        let text = String::from_utf8_lossy(run).into_owned();
        (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, text)
    };
    runs.map(key).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    numbers: Vec<u32>,
    stage: usize,
    rest: Vec<(usize, String)>,
}

/// The family of a label that is a version, such as `rocm` for `rocm-6.4`, and its place in that family.
fn version(label: &str) -> Option<(String, Version)> {
    let label = label.to_lowercase();
    let (_, [family, dotted, word, rest]) = VERSION.captures(&label)?.extract();
    let stage = STAGES.iter().position(|words| words.contains(&word));
    // Without a dot it may be a commit or a date.
    let stands_alone = dotted.len() <= 3 && !family.ends_with(char::is_alphabetic);
    let is_release = word.is_empty() && rest.is_empty();
    if !dotted.contains('.') && !(stands_alone && (is_release || (word.len() > 1 && stage.is_some()))) {
        return None;
    }
    let mut numbers: Vec<u32> = dotted.split('.').filter_map(|number| number.parse().ok()).collect();
    while numbers.pop_if(|number| *number == 0).is_some() {}
    let stage = stage.unwrap_or(STAGES.len() + usize::from(!is_release));
    let rest = natural(rest.trim_start_matches(['-', '.', '_']));
    Some((family.trim_end_matches(['-', '_', ' ', '/']).to_owned(), Version { numbers, stage, rest }))
}

/// Whether `label` names a release or a candidate for one. A snapshot such as `6.10-14-gabc123` is neither.
pub fn is_release(label: &str) -> bool {
    version(label).is_some_and(|(_, version)| (1..=STAGES.len()).contains(&version.stage))
}

/// Sorts the versions of each family among themselves. The other `items` keep their places by date.
pub fn sort_versions<T: Clone>(items: &mut [T], label: impl Fn(&T) -> &str) {
    let mut families: BTreeMap<String, Vec<(Version, usize, T)>> = BTreeMap::new();
    for (place, item) in items.iter().enumerate() {
        if let Some((family, version)) = version(label(item)) {
            families.entry(family).or_default().push((version, place, item.clone()));
        }
    }
    for mut members in families.into_values() {
        let places: Vec<usize> = members.iter().map(|member| member.1).collect();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        for (place, (.., item)) in places.into_iter().zip(members) {
            items[place] = item;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(labels: &str) -> String {
        let mut labels: Vec<&str> = labels.split(' ').collect();
        sort_versions(&mut labels, |label| label);
        labels.join(" ")
    }

    #[test]
    fn releases_sort_as_versions() {
        for expected in [
            "6.2 v6.9 6.10.0-dev 6.10b1 6.10-rc2 6.10.0-RC.10 6.10 6.10-14-gabc123 6.10.1 7-rc1 7",
            "rocm-5.7.1 rocm-6.0 rocm-6.10",
            "v2 v9 v10",
        ] {
            assert_eq!(sorted(&expected.rsplit(' ').collect::<Vec<_>>().join(" ")), expected);
        }
    }

    #[test]
    fn commits_and_dates_keep_their_places() {
        assert_eq!(
            sorted("9a41f07 6.10 1234567 1a23456 6.9 a1 2026-01-02"),
            "9a41f07 6.9 1234567 1a23456 6.10 a1 2026-01-02"
        );
    }

    #[test]
    fn only_a_version_is_a_release() {
        let labels =
            ["6.4", "rocm-7.0.1", "v2", "6.10-rc1", "6.10-dev", "6.10-14-gabc123", "9a41f07", "2026-01-02"];
        assert_eq!(labels.map(is_release), [true, true, true, true, false, false, false, false]);
    }

    #[test]
    fn numbers_in_names_sort_by_value() {
        assert!(natural("copy/n=9") < natural("copy/n=10") && natural("a9") < natural("b1"));
    }
}
