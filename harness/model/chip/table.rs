//! The table of processors: `processors.csv`, and the rows that a project adds.

use super::capability::{CAPABILITIES, HOPPER};
use super::id::{FEATURES, TargetId, TargetIdError};
use crate::support::wording::UnknownWord;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Why a target is not in the table, or cannot be added to it.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TargetError {
    #[error(transparent)]
    Id(#[from] TargetIdError),
    #[error("{0} A new chip can be added as a [[target]] in wavecheck.toml")]
    UnknownProcessor(UnknownWord),
    #[error("{processor} has no {feature} setting, so `{id}` is no target")]
    LacksFeature { processor: String, feature: &'static str, id: String },
    #[error("a row holds for every setting of a chip, so write {processor} for `{id}`")]
    FeatureInName { processor: String, id: String },
    #[error("`{0}` is no generic target; one looks like gfx11-generic")]
    NotGeneric(String),
    #[error("the target name `{0}` must start with gfx or sm_")]
    UnknownVendor(String),
    #[error("`{name}` cannot be like {like}, which is another vendor's")]
    LikeOtherVendor { name: String, like: String },
    #[error("the target `{0}` needs `wave = 32` or `wave = 64`, or `like`")]
    NoWaveSize(String),
    #[error("{0}\na capability of your own starts with `x.`")]
    UnknownCapability(UnknownWord),
}

/// Who makes a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Amd,
    Nvidia,
}

/// One chip, or one generic target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Processor {
    pub name: String,
    pub vendor: Vendor,
    /// Lanes in a wave, as the compiler builds by default.
    pub wave: u32,
    /// The target-id features that it takes.
    pub features: BTreeSet<String>,
    /// The generic target that lists it as a member.
    pub generic: Option<String>,
    /// The most shared memory that one block may have.
    pub shared_kib: u32,
    /// The largest cache beyond L2 on any card with this chip. Runtimes do not report it.
    pub infinity_cache_mib: u32,
    /// Compute units of a typical card, used when planning without a card.
    pub cus: u32,
    /// Its matrix unit reads subnormal 16-bit inputs as zero.
    pub flushes_subnormals: bool,
    pub capabilities: BTreeSet<String>,
}

impl Processor {
    /// Its name as a number: 90010 for gfx90a, as in KFD, and 900 for sm_90, as in `__CUDA_ARCH__`.
    /// A generic target gives 0.
    pub fn version(&self) -> u32 {
        let amd = |digits: &str| {
            let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
            let rest = u32::from_str_radix(rest, 16).ok()?;
            major.parse::<u32>().ok()?.checked_mul(10_000)?.checked_add(rest / 16 * 100 + rest % 16)
        };
        let nvidia =
            |digits: &str| digits.trim_end_matches(char::is_alphabetic).parse::<u32>().ok()?.checked_mul(10);
        let name = &self.name;
        name.strip_prefix("gfx")
            .and_then(amd)
            .or_else(|| name.strip_prefix("sm_").and_then(nvidia))
            .unwrap_or(0)
    }
}

/// A target id with what the table knows of its processor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub id: TargetId,
    pub processor: Processor,
}

/// A `[[target]]` of `wavecheck.toml`. What it leaves out comes from the processor in `like`.
#[derive(Clone, Debug, Default)]
pub struct ProcessorDecl {
    pub name: String,
    pub like: Option<String>,
    pub wave: Option<u32>,
    pub features: Option<Vec<String>>,
    pub generic: Option<String>,
    pub shared_kib: Option<u32>,
    pub infinity_cache_mib: Option<u32>,
    pub cus: Option<u32>,
    pub flushes_subnormals: Option<bool>,
    pub capabilities: Option<Vec<String>>,
}

/// Every known processor.
#[derive(Clone, Debug)]
pub struct Table {
    processors: Vec<Processor>,
}

impl Table {
    pub fn builtin() -> Self {
        type Line = (String, u32, String, Option<String>, u32, u32, u32, bool, String);
        let words = |text: &str| Some(text.split_whitespace().map(str::to_owned).collect());
        let mut table = Self { processors: Vec::new() };
        for line in csv::Reader::from_reader(include_str!("processors.csv").as_bytes()).deserialize::<Line>()
        {
            let (name, wave, features, generic, shared_kib, cache, cus, flushes, capabilities) =
                line.expect("processors.csv is well formed");
            let decl = ProcessorDecl {
                name,
                like: None,
                wave: Some(wave),
                features: words(&features),
                generic,
                shared_kib: Some(shared_kib),
                infinity_cache_mib: Some(cache),
                cus: Some(cus),
                flushes_subnormals: Some(flushes),
                capabilities: words(&capabilities),
            };
            table.add(decl).expect("processors.csv holds valid rows");
        }
        table
    }

    /// Adds a processor, or replaces the one of that name.
    pub fn add(&mut self, decl: ProcessorDecl) -> Result<(), TargetError> {
        let name = bare_name(&decl.name)?;
        let generic = decl.generic.as_deref().map(bare_name).transpose()?;
        if let Some(invalid) = generic.as_ref().filter(|generic| !generic.ends_with("-generic")) {
            return Err(TargetError::NotGeneric(invalid.clone()));
        }
        let vendor = match &name {
            name if name.starts_with("gfx") => Vendor::Amd,
            name if name.starts_with("sm_") => Vendor::Nvidia,
            _ => return Err(TargetError::UnknownVendor(name)),
        };
        let like = match &decl.like {
            Some(like) => Some(self.target(like)?.processor),
            None => self.processor(&name).cloned(),
        };
        let like = like.as_ref();
        if let Some(other) = like.filter(|like| like.vendor != vendor) {
            return Err(TargetError::LikeOtherVendor { name, like: other.name.clone() });
        }
        let wave = match decl.wave.or(like.map(|p| p.wave)) {
            Some(wave @ (32 | 64)) => wave,
            _ => return Err(TargetError::NoWaveSize(name)),
        };
        let set = |list: Option<Vec<String>>, inherited: Option<&BTreeSet<String>>| match list {
            Some(list) => list.iter().map(|word| word.trim().to_lowercase()).collect(),
            None => inherited.cloned().unwrap_or_default(),
        };
        let features: BTreeSet<String> = set(decl.features, like.map(|p| &p.features));
        if let Some(invalid) = features.iter().find(|feature| !FEATURES.contains(&feature.as_str())) {
            return Err(TargetError::Id(UnknownWord::new("target feature", invalid, FEATURES).into()));
        }
        let mut capabilities: BTreeSet<String> = set(decl.capabilities, like.map(|p| &p.capabilities));
        // A project's own names carry a prefix, so that a misspelt built-in one is still caught.
        let known = |name: &str| CAPABILITIES.contains(&name) || name.starts_with("x.");
        if let Some(invalid) = capabilities.iter().find(|name| !known(name)) {
            return Err(TargetError::UnknownCapability(UnknownWord::new(
                "capability",
                invalid,
                CAPABILITIES,
            )));
        }
        capabilities.retain(|name| !["amd", "nvidia", "wave32", "wave64"].contains(&name.as_str()));
        capabilities.insert(format!("wave{wave}"));
        capabilities.insert(if vendor == Vendor::Amd { "amd" } else { "nvidia" }.to_owned());
        let processor = Processor {
            // `like` does not pass this on: a similar chip may not run the generic target's code.
            generic: generic.or_else(|| self.processor(&name)?.generic.clone()),
            vendor,
            wave,
            features,
            shared_kib: decl.shared_kib.or(like.map(|p| p.shared_kib)).unwrap_or(64),
            infinity_cache_mib: decl.infinity_cache_mib.or(like.map(|p| p.infinity_cache_mib)).unwrap_or(0),
            cus: decl.cus.or(like.map(|p| p.cus)).unwrap_or(64),
            flushes_subnormals: decl
                .flushes_subnormals
                .or(like.map(|p| p.flushes_subnormals))
                .unwrap_or(false),
            capabilities,
            name,
        };
        self.processors.retain(|known| known.name != processor.name);
        self.processors.push(processor);
        Ok(())
    }

    pub fn processors(&self) -> &[Processor] {
        &self.processors
    }

    pub fn processor(&self, name: &str) -> Option<&Processor> {
        self.processors.iter().find(|processor| processor.name == name)
    }

    /// Every name that `requires` may use, aliases aside.
    pub fn capabilities(&self) -> BTreeSet<String> {
        let held = self.processors.iter().flat_map(|processor| processor.capabilities.iter().cloned());
        CAPABILITIES.iter().map(|name| (*name).to_owned()).chain(held).collect()
    }

    /// Looks up a target id such as `gfx908:xnack-`.
    pub fn target(&self, text: &str) -> Result<Target, TargetError> {
        let mut id: TargetId = text.parse()?;
        if id.processor == HOPPER && self.processor(HOPPER).is_none() {
            // It is the same chip, and a variant's `requires` says which of the two it is built for.
            id.processor.pop();
        }
        let Some(processor) = self.processor(&id.processor) else {
            let known = self.processors.iter().map(|p| &p.name);
            return Err(TargetError::UnknownProcessor(UnknownWord::new("target", &id.processor, known)));
        };
        for (feature, setting) in id.features() {
            if setting.is_some() && !processor.features.contains(feature) {
                return Err(TargetError::LacksFeature { processor: id.processor, feature, id: text.into() });
            }
        }
        Ok(Target { id, processor: processor.clone() })
    }
}

fn bare_name(text: &str) -> Result<String, TargetError> {
    match text.parse()? {
        TargetId { processor, sramecc: None, xnack: None } => Ok(processor),
        id => Err(TargetError::FeatureInName { processor: id.processor, id: text.into() }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    #[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
    fn agrees_with_clang_on_every_target() {
        let builtins: [(&str, &[&str]); 15] = [
            ("mfma_f32_16x16x16f16", &["mfma"]),
            ("mfma_f32_16x16x4f32", &["mfma"]),
            ("mfma_i32_16x16x16i8", &["mfma.i8"]),
            ("mfma_i32_16x16x32_i8", &["mfma.i8.k32"]),
            ("mfma_f32_16x16x16bf16_1k", &["mfma.bf16"]),
            ("mfma_f64_16x16x4f64", &["mfma.f64"]),
            ("mfma_f32_16x16x32_fp8_fp8", &["mfma.fp8"]),
            ("wmma_f32_16x16x16_f16_w32", &["wmma.gfx11"]),
            ("wmma_f32_16x16x16_f16_w32_gfx12", &["wmma.gfx12"]),
            ("wmma_f32_16x16x16_fp8_fp8_w32_gfx12", &["wmma.gfx12"]),
            ("wmma_f32_16x16x32_f16", &["wmma.gfx1250"]),
            ("cvt_f32_fp8", &["fp8.fnuz", "fp8.ocp"]),
            ("sdot4", &["dot4"]),
            ("sudot4", &["dot4.mixed"]),
            ("fdot2", &["dot2"]),
        ];
        let table = Table::builtin();
        let mut reader =
            csv::Reader::from_path(crate::testing::resource("DATA").join("capabilities.csv")).unwrap();
        let rows: Vec<BTreeMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
        assert_eq!(rows.len(), 44);
        for row in &rows {
            let ours = table.target(&row["target"]).unwrap().processor;
            assert_eq!(ours.wave.to_string(), row["wave"], "{}", ours.name);
            for feature in ["xnack", "sramecc"] {
                assert_eq!(ours.features.contains(feature), row[feature] == "1", "{} {feature}", ours.name);
            }
            for (builtin, any_of) in builtins {
                let has = any_of.iter().any(|name| ours.capabilities.contains(*name));
                assert_eq!(has, row[builtin] == "1", "{} {builtin}", ours.name);
            }
        }
    }

    #[test]
    fn every_capability_belongs_to_some_processor() {
        let table = Table::builtin();
        let held = table.processors.iter().flat_map(|processor| processor.capabilities.iter().cloned());
        assert_eq!(table.capabilities(), held.collect());
    }

    #[test]
    fn a_built_in_capability_stays_known_when_its_last_chip_loses_it() {
        let mut table = Table::builtin();
        table
            .add(ProcessorDecl {
                name: "gfx942".into(),
                capabilities: Some(Vec::new()),
                ..ProcessorDecl::default()
            })
            .unwrap();
        assert!(table.capabilities().contains("fp8.fnuz"));
    }

    #[test]
    fn refuses_a_row_that_would_mean_something_else() {
        for (name, like, generic, cause) in [
            ("gfx90a:xnack+", None, None, "write gfx90a"),
            ("gfx1202", Some("sm_90"), None, "another vendor"),
            ("gfx1031", None, Some("gfx1030"), "no generic target"),
        ] {
            let (like, generic) = (like.map(String::from), generic.map(String::from));
            let decl = ProcessorDecl { name: name.into(), like, generic, ..ProcessorDecl::default() };
            assert!(Table::builtin().add(decl).unwrap_err().to_string().contains(cause), "{name}");
        }
    }

    #[test]
    fn numbers_processors_as_their_drivers_do() {
        let table = Table::builtin();
        for (name, version) in
            [("gfx90a", 90010), ("gfx1101", 110001), ("gfx942", 90402), ("sm_90", 900), ("gfx11-generic", 0)]
        {
            assert_eq!(table.processor(name).unwrap().version(), version, "{name}");
        }
    }

    #[test]
    fn a_new_row_inherits_from_a_like_chip_but_joins_no_generic_target() {
        let mut table = Table::builtin();
        table
            .add(ProcessorDecl {
                name: "gfx1170".into(),
                like: Some("gfx1101".into()),
                ..ProcessorDecl::default()
            })
            .unwrap();
        let added = table.target("gfx1170").unwrap().processor;
        assert!(added.capabilities.contains("wmma.gfx11"));
        assert_eq!((added.wave, added.generic), (32, None));
    }

    #[test]
    fn refuses_a_feature_that_the_chip_lacks() {
        assert!(
            Table::builtin().target("gfx1030:xnack-").unwrap_err().to_string().contains("no xnack setting")
        );
    }
}
