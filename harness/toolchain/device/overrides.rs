//! `HSA_OVERRIDE_GFX_VERSION`, which makes the runtime take a chip for another.

use super::topology::chip_name;
use super::{Obstacle, Snapshot};

pub const VARIABLE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// The override that applies to one GPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub variable: String,
    pub value: String,
    /// The chip that it claims, or `None` for a value that the runtime refuses.
    pub claim: Option<String>,
}

impl Override {
    pub fn named(snapshot: &Snapshot, variable: &str) -> Option<Self> {
        let value = snapshot.variable(variable)?;
        Some(Self { variable: variable.to_owned(), value: value.to_owned(), claim: claim(value) })
    }

    /// The override of the node that the runtime numbers `node`, CPU nodes counted.
    pub fn of(snapshot: &Snapshot, node: u32) -> Option<Self> {
        Self::named(snapshot, &format!("{VARIABLE}_{node}")).or_else(|| Self::named(snapshot, VARIABLE))
    }

    /// The override under which the runtime lists `chip` as `listed`. It need not be the `expected` one,
    /// since ROCm 6.2 and older ignore per-node overrides.
    pub fn in_effect(
        snapshot: &Snapshot,
        expected: Option<Self>,
        chip: Option<&str>,
        listed: &str,
    ) -> Option<Self> {
        let explains = |set: &Self| set.claim.as_deref() == Some(listed);
        if chip == Some(listed) || expected.as_ref().is_some_and(explains) {
            return expected.filter(explains);
        }
        let variables = snapshot.environment.keys().filter(|name| name.starts_with(VARIABLE));
        variables.filter_map(|name| Self::named(snapshot, name)).find(explains).or(expected)
    }

    /// Why `chip` cannot be used under this override.
    pub fn problem(&self, chip: Option<&str>) -> Option<Obstacle> {
        let Self { variable, value, claim } = self;
        let Some(claim) = claim else {
            return Some(Obstacle::new(
                format!("{variable}={value} is invalid, and stops the runtime"),
                "unset it, or write it as major.minor.stepping, such as 10.3.0",
            ));
        };
        // Instructions are encoded differently in each generation, and foreign code can hang the card.
        let generation = |chip: &str| chip.len().checked_sub(2).map(|end| chip[..end].to_owned());
        let chip = chip.filter(|chip| generation(chip) != generation(claim))?;
        Some(Obstacle::new(
            format!(
                "the stale override {variable}={value} passes a {chip} off as a {claim}, whose code it cannot run"
            ),
            format!("unset {variable}, or set {VARIABLE}_<node> for just the GPU that needs it"),
        ))
    }
}

fn claim(value: &str) -> Option<String> {
    let parts: Vec<u64> =
        value.split('.').map(|part| part.trim_start().parse().ok()).collect::<Option<_>>()?;
    match parts[..] {
        [major @ 0..64, minor @ 0..256, stepping @ 0..256] => Some(chip_name([major, minor, stepping])),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_values_as_the_runtime_does() {
        for (value, chip) in [
            ("10.3.0", Some("gfx1030")),
            ("9.0.10", Some("gfx90a")),
            ("9.0.a", None),
            ("10.3", None),
            ("10.3.0 ", None),
            ("gfx1030", None),
            ("64.0.0", None),
            ("", None),
        ] {
            assert_eq!(claim(value).as_deref(), chip, "{value}");
        }
    }

    #[test]
    fn only_another_generation_makes_a_chip_unusable() {
        let environment = [(VARIABLE.to_owned(), "10.3.0".to_owned())].into();
        let claimed = Override::of(&Snapshot { environment, ..Snapshot::default() }, 1).unwrap();
        assert_eq!(claimed.problem(Some("gfx1031")), None);
        assert!(claimed.problem(Some("gfx1101")).unwrap().cause.contains("stale override"));
    }
}
