//! What a caller chooses about a virtual card.

use crate::emulator::program::Kernel;
use crate::model::chip::Target;
use crate::model::diagnosis::Diagnosis;
use crate::support::wording::UnknownWord;
use std::fmt;
use std::str::FromStr;

pub struct Settings {
    pub target: Target,
    pub memory_bytes: u64,
    /// Chooses the order of the waves.
    pub seed: u64,
    pub unchecked: Vec<Exemption>,
    /// The program's own kernels are not run, which its tests should notice.
    pub skips_kernels: bool,
    /// Each of its launches is announced too.
    pub announces_launches: bool,
    /// Gives the user's lines on a call stack, innermost first, from a code object's file.
    pub lines: fn(Vec<u8>, &[u32]) -> Vec<String>,
    /// Shows a new finding as soon as it is made.
    pub announce: fn(&str),
}

/// A diagnosis that is turned off, for every kernel or for some.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exemption {
    pub diagnosis: Diagnosis,
    /// A name, in which `*` stands for any text.
    pub kernel: Option<String>,
}

impl Exemption {
    pub(super) fn covers(&self, kernel: &Kernel) -> bool {
        self.covers_name(&kernel.name) || self.kernel.as_ref() == Some(&kernel.metadata.symbol)
    }

    /// A name's template arguments and namespaces may be left out.
    pub fn covers_name(&self, name: &str) -> bool {
        let Some(pattern) = &self.kernel else { return true };
        let pattern = format!("^(.*::)?{}$", regex::escape(pattern).replace(r"\*", ".*"));
        let bare = name.split('<').next().unwrap_or(name);
        regex::Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(name) || pattern.is_match(bare))
    }
}

impl FromStr for Exemption {
    type Err = UnknownWord;

    /// Reads `CHECK` or `CHECK:KERNEL`. Hyphens may stand for the spaces in a check's name.
    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        let (check, kernel) =
            text.split_once(':').map_or((text, None), |(check, kernel)| (check, Some(kernel)));
        let found = Diagnosis::ALL.into_iter().find(|known| known.name() == check.trim().replace('-', " "));
        let diagnosis =
            found.ok_or_else(|| UnknownWord::new("check", check, Diagnosis::ALL.map(Diagnosis::name)))?;
        Ok(Self { diagnosis, kernel: kernel.map(|kernel| kernel.trim().to_owned()) })
    }
}

impl fmt::Display for Exemption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.diagnosis.name())?;
        self.kernel.iter().try_for_each(|kernel| write!(f, ":{kernel}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exemption_covers_the_kernel_that_it_names_and_no_longer_name() {
        for (text, name, covers) in [
            ("hazard", "add", true),
            ("race-on-global-memory:add", "add", true),
            ("unwritten:add", "add_bias", false),
            ("unwritten:add", "madd", false),
            ("unwritten:add", "lib::detail::add<float, 4>", true),
            ("unwritten:detail::add", "lib::detail::add<float, 4>", true),
            ("unwritten:add<int>", "add<float>", false),
            ("unwritten:add<float*>", "add<float*>", true),
            ("unwritten:Cijk_*", "Cijk_Ailk_Bljk_SB", true),
            ("unwritten:", "add", false),
        ] {
            assert_eq!(text.parse::<Exemption>().unwrap().covers_name(name), covers, "{text} on {name}");
        }
        assert!(
            "hazzard:add".parse::<Exemption>().unwrap_err().to_string().contains("did you mean `hazard`")
        );
    }
}
