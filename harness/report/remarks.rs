//! Remarks that many results may share, each said once.

use std::collections::HashMap;

/// Takes pairs of a case and a remark. Gives a line for each remark, with the cases that it concerns.
pub fn grouped<'a>(remarks: impl Iterator<Item = (&'a str, String)>) -> Vec<String> {
    let (mut groups, mut places) = (Vec::<(String, Vec<&str>)>::new(), HashMap::new());
    for (case, text) in remarks {
        let place = *places.entry(text.clone()).or_insert(groups.len());
        match groups.get_mut(place) {
            Some((_, cases)) => cases.push(case),
            None => groups.push((text, vec![case])),
        }
    }
    let line = |(text, cases): (String, Vec<&str>)| match cases.len() {
        1..=2 => format!("{}: {text}", cases.join(" and ")),
        count => format!("{} and {} more: {text}", cases[0], count - 1),
    };
    groups.into_iter().map(line).collect()
}
