//! The words that `--device` takes.

use crate::emulator::{Family, LoadError};
use crate::model::chip::{Table, Target, TargetError, TargetId, Vendor, split_list};
use crate::model::record::BackendKind;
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
    /// One target, on a back end that needs no card.
    Modelled(BackendKind, Target),
    /// Each target of the fleet, on a back end that needs no card.
    Fleet(BackendKind),
}

/// The back ends that need no card, each of which is selected by its name.
const MODELS: [BackendKind; 2] = [BackendKind::Sim, BackendKind::Emu];
const FORMS: &str = "--device takes gpu, all, any, hip:N, cuda:N, a target such as gfx90a, emu, emu:TARGET, sim or sim:TARGET";

#[derive(Debug, thiserror::Error)]
pub enum SelectorError {
    #[error("no device is named; {FORMS}")]
    Empty,
    #[error("the device `{written}` needs a number, as in {runtime}:0; `wavecheck devices` lists them")]
    NoOrdinal { written: String, runtime: &'static str },
    #[error("the simulator models AMD targets, and {0} is NVIDIA's")]
    NotModelled(TargetId),
    #[error("{}", LoadError::Target(.0.clone()))]
    NotEmulated(String),
    #[error("{}\n{FORMS}", wording::unknown("device", .written, .valid))]
    Unknown { written: String, valid: Vec<String> },
    #[error(transparent)]
    Target(#[from] TargetError),
}

/// The back end that an entry of `--device` asks for by name.
pub fn backend_named(word: &str) -> BackendKind {
    let head = word.split(':').next().unwrap_or_default();
    MODELS.into_iter().find(|model| model.name().eq_ignore_ascii_case(head)).unwrap_or(BackendKind::Gpu)
}

/// Checks that `backend`, which needs no card, can stand for `target`.
pub(super) fn check_modelled(backend: BackendKind, target: &Target) -> Result<(), SelectorError> {
    match backend {
        BackendKind::Emu if Family::of(&target.processor).is_none() => {
            Err(SelectorError::NotEmulated(target.processor.name.clone()))
        }
        _ if target.processor.vendor != Vendor::Amd => Err(SelectorError::NotModelled(target.id.clone())),
        _ => Ok(()),
    }
}

pub fn parse_list(list: &str, table: &Table) -> Result<Vec<Selector>, SelectorError> {
    let selectors: Vec<Selector> =
        split_list(list).map(|word| Selector::parse(word, table)).collect::<Result<_, _>>()?;
    if selectors.is_empty() { Err(SelectorError::Empty) } else { Ok(selectors) }
}

impl Selector {
    pub fn parse(written: &str, table: &Table) -> Result<Self, SelectorError> {
        let (word, backend) = (written.to_lowercase(), backend_named(written));
        let ordinal = |vendor, runtime, number: Option<&str>| match number.map(str::parse) {
            Some(Ok(ordinal)) => Ok(Self::Ordinal(vendor, ordinal)),
            _ => Err(SelectorError::NoOrdinal { written: written.to_owned(), runtime }),
        };
        match word.split_once(':').map_or((word.as_str(), None), |(head, rest)| (head, Some(rest))) {
            (_, None) if MODELS.contains(&backend) => Ok(Self::Fleet(backend)),
            (_, Some(target)) if MODELS.contains(&backend) => {
                let target = table.target(target)?;
                check_modelled(backend, &target).map(|()| Self::Modelled(backend, target))
            }
            ("gpu", None) => Ok(Self::First),
            ("all", None) => Ok(Self::All),
            ("any", None) => Ok(Self::Any),
            ("hip", number) => ordinal(Vendor::Amd, "hip", number),
            ("cuda", number) => ordinal(Vendor::Nvidia, "cuda", number),
            (head, _) if head.starts_with("gfx") || head.starts_with("sm_") => {
                Ok(Self::Chip(table.target(&word)?))
            }
            _ => {
                let chips = table.processors().iter().map(|processor| &processor.name);
                let valid =
                    ["gpu", "all", "any", "sim", "emu", "hip:0", "cuda:0"].map(str::to_owned).into_iter();
                let valid = valid.chain(
                    chips.flat_map(|chip| [chip.clone(), format!("sim:{chip}"), format!("emu:{chip}")]),
                );
                Err(SelectorError::Unknown { written: written.to_owned(), valid: valid.collect() })
            }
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
                Selector::Fleet(BackendKind::Sim),
                Selector::Ordinal(Vendor::Amd, 2),
                Selector::Ordinal(Vendor::Nvidia, 0),
                Selector::Chip(target("gfx90a:xnack-")),
                Selector::Modelled(BackendKind::Sim, target("gfx908:xnack+")),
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
            ("emul", "did you mean `emu`"),
            ("eum:gfx90a", "did you mean `emu:gfx90a`"),
            ("emu:gfx906", "unsupported target gfx906"),
            ("emu:gfx950", "unsupported target gfx950"),
            ("emu:sm_90", "unsupported target sm_90"),
            ("sim:sm_90", "models AMD targets"),
        ] {
            let message = parse_list(list, &Table::builtin()).unwrap_err().to_string();
            assert!(message.contains(cause), "{list}: {message}");
        }
    }
}
