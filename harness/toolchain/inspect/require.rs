//! Whether a set of code objects serves a required target.

use crate::model::chip::{Fit, Target, TargetId};
use std::collections::BTreeSet;

/// Whether a bundle, or a folder of loose code objects, has code for one required target.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    /// It has code for the chip itself.
    Native,
    /// It relies on this generic target for at least one setting of the chip's features.
    Generic(String),
    /// It has no such code. The text says what is lacking.
    Missing(String),
}

/// A feature that `required` leaves out may be set either way on the device, so both need code.
pub fn cover(code: &BTreeSet<TargetId>, required: &Target) -> Cover {
    let generic = required.processor.generic.as_deref();
    let best = |device: &TargetId| code.iter().filter_map(|code| code.fit(device, generic)).min();
    let devices = configurations(required);
    let unserved: Vec<&TargetId> = devices.iter().filter(|device| best(device).is_none()).collect();
    if unserved.is_empty() {
        let by_generic = devices.iter().any(|device| best(device) == Some(Fit::Generic));
        return generic.filter(|_| by_generic).map_or(Cover::Native, |name| Cover::Generic(name.to_owned()));
    }
    let near = code
        .iter()
        .filter(|code| code.processor == required.id.processor || Some(&*code.processor) == generic);
    let near: Vec<String> = near.map(TargetId::to_string).collect();
    if near.is_empty() {
        return Cover::Missing(format!("no code for {}", required.id.processor));
    }
    // Name the settings that no code takes; failing that, the combinations.
    let mut lacking = BTreeSet::new();
    for (index, (feature, _)) in required.id.features().into_iter().enumerate() {
        for on in unserved.iter().filter_map(|device| device.features()[index].1) {
            let alone = |code: &TargetId| code.features()[index].1.is_none_or(|set| set == on);
            if !code.iter().any(|code| near.contains(&code.to_string()) && alone(code)) {
                lacking.insert(format!("{feature}{}", if on { '+' } else { '-' }));
            }
        }
    }
    if lacking.is_empty() {
        lacking.extend(unserved.iter().map(|device| device.to_string()));
    }
    Cover::Missing(format!(
        "has {}, and nothing for {}",
        near.join(" and "),
        Vec::from_iter(lacking).join(" or ")
    ))
}

/// Every combination of `sramecc` and `xnack` that a device of the `required` target can have.
fn configurations(required: &Target) -> Vec<TargetId> {
    let settings = |feature: &str, set: Option<bool>| match set {
        None if required.processor.features.contains(feature) => vec![Some(false), Some(true)],
        _ => vec![set],
    };
    let mut devices = Vec::new();
    for sramecc in settings("sramecc", required.id.sramecc) {
        for xnack in settings("xnack", required.id.xnack) {
            devices.push(TargetId { sramecc, xnack, ..required.id.clone() });
        }
    }
    devices
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::{ProcessorDecl, Table};

    #[test]
    fn judges_code_against_a_requirement() {
        let mut table = Table::builtin();
        table
            .add(ProcessorDecl {
                name: "gfx1170".into(),
                like: Some("gfx1101".into()),
                ..ProcessorDecl::default()
            })
            .unwrap();
        let missing = |text: &str| Cover::Missing(text.to_owned());
        let generic = |text: &str| Cover::Generic(text.to_owned());
        for (code, required, expected) in [
            ("gfx90a", "gfx90a", Cover::Native),
            ("gfx90a", "gfx90a:sramecc+:xnack-", Cover::Native),
            ("gfx90a:xnack+ gfx90a:xnack-", "gfx90a", Cover::Native),
            ("gfx90a:xnack-", "gfx90a:xnack-", Cover::Native),
            ("gfx90a:xnack-", "gfx90a", missing("has gfx90a:xnack-, and nothing for xnack+")),
            ("gfx908:xnack-", "gfx908:xnack+", missing("has gfx908:xnack-, and nothing for xnack+")),
            ("gfx906:sramecc+", "gfx906:xnack-", missing("has gfx906:sramecc+, and nothing for sramecc-")),
            (
                "gfx90a:sramecc-:xnack- gfx90a:sramecc+:xnack+",
                "gfx90a:sramecc+:xnack-",
                missing(
                    "has gfx90a:sramecc-:xnack- and gfx90a:sramecc+:xnack+, and nothing for gfx90a:sramecc+:xnack-",
                ),
            ),
            ("gfx1030", "gfx1031", missing("no code for gfx1031")),
            ("gfx11-generic", "gfx1101", generic("gfx11-generic")),
            ("gfx11-generic gfx1101", "gfx1101", Cover::Native),
            ("gfx9-generic gfx906:xnack-", "gfx906", generic("gfx9-generic")),
            ("gfx9-generic:xnack-", "gfx900", missing("has gfx9-generic:xnack-, and nothing for xnack+")),
            ("gfx9-generic", "gfx90a", missing("no code for gfx90a")),
            ("gfx11-generic", "gfx1170", missing("no code for gfx1170")),
            ("gfx12-generic", "gfx1250", missing("no code for gfx1250")),
            ("gfx1100 gfx1101", "gfx11-generic", missing("no code for gfx11-generic")),
        ] {
            let ids = code.split(' ').map(|id| id.parse().unwrap()).collect();
            assert_eq!(cover(&ids, &table.target(required).unwrap()), expected, "{code} for {required}");
        }
    }
}
