//! The words that `--device` takes.

use crate::model::chip::{Table, Target, Vendor, split_list};
use crate::support::wording;

/// One entry of `--device`.
#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    /// The first usable GPU, discrete before integrated.
    First,
    All,
    /// `First`, or `Fleet` on a machine with no GPU at all.
    Any,
    Ordinal(Vendor, u32),
    /// A GPU that is physically this chip.
    Chip(Target),
    Simulated(Target),
    /// The simulator for each target of the fleet.
    Fleet,
}

const FORMS: &str = "--device takes gpu, all, any, hip:N, cuda:N, a target such as gfx90a, sim or sim:TARGET";

pub fn parse_list(list: &str, table: &Table) -> Result<Vec<Selector>, String> {
    let selectors: Vec<Selector> =
        split_list(list).map(|word| parse(word, table)).collect::<Result<_, _>>()?;
    if selectors.is_empty() { Err(format!("no device is named; {FORMS}")) } else { Ok(selectors) }
}

fn parse(written: &str, table: &Table) -> Result<Selector, String> {
    let word = written.to_lowercase();
    let ordinal = |vendor, name: &str, number: &str| match number.parse() {
        Ok(ordinal) => Ok(Selector::Ordinal(vendor, ordinal)),
        Err(_) => Err(format!(
            "the device `{written}` needs a number, as in {name}:0; `wavecheck devices` lists them"
        )),
    };
    match word.split_once(':').map_or((word.as_str(), None), |(head, rest)| (head, Some(rest))) {
        ("gpu", None) => Ok(Selector::First),
        ("all", None) => Ok(Selector::All),
        ("any", None) => Ok(Selector::Any),
        ("sim", None) => Ok(Selector::Fleet),
        ("sim", Some(target)) => match table.target(target)? {
            target if target.processor.vendor == Vendor::Amd => Ok(Selector::Simulated(target)),
            target => Err(format!("the simulator models AMD targets, and {} is NVIDIA's", target.id)),
        },
        ("hip", number) => ordinal(Vendor::Amd, "hip", number.unwrap_or_default()),
        ("cuda", number) => ordinal(Vendor::Nvidia, "cuda", number.unwrap_or_default()),
        (head, _) if head.starts_with("gfx") || head.starts_with("sm_") => {
            Ok(Selector::Chip(table.target(&word)?))
        }
        _ => {
            let chips = table.processors().iter().map(|processor| &processor.name);
            let valid = ["gpu", "all", "any", "sim", "hip:0", "cuda:0"].map(str::to_owned).into_iter();
            let valid = valid.chain(chips.flat_map(|chip| [chip.clone(), format!("sim:{chip}")]));
            Err(format!("{}\n{FORMS}", wording::unknown("device", written, valid)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form() {
        let table = Table::builtin();
        let target = |text| table.target(text).unwrap();
        assert_eq!(
            parse_list("gpu,ALL;any sim hip:2,cuda:0,gfx90a:xnack-,sim:gfx908:xnack+", &table).unwrap(),
            [
                Selector::First,
                Selector::All,
                Selector::Any,
                Selector::Fleet,
                Selector::Ordinal(Vendor::Amd, 2),
                Selector::Ordinal(Vendor::Nvidia, 0),
                Selector::Chip(target("gfx90a:xnack-")),
                Selector::Simulated(target("gfx908:xnack+")),
            ]
        );
    }

    #[test]
    fn explains_a_misspelling() {
        for (list, cause) in [
            (" , ", "no device is named"),
            ("gpus", "did you mean `gpu`"),
            ("smi:gfx90a", "did you mean `sim:gfx90a`"),
            ("sim:gfx9Oa", "did you mean `gfx90a`"),
            ("gfx1O30", "did you mean `gfx1030`"),
            ("hip", "needs a number"),
            ("cuda:-1", "needs a number"),
            ("sim:sm_90", "models AMD targets"),
        ] {
            let message = parse_list(list, &Table::builtin()).unwrap_err();
            assert!(message.contains(cause), "{list}: {message}");
        }
    }
}
