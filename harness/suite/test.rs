//! A `[[test]]`.

use super::case::{self, Case, Params};
use super::context::{Context, id_part};
use super::{Command, Kernel, Rule, command, kernel};
use crate::support::document::{FileError, Node};
use crate::support::memory::MemoryWatch;
use std::path::PathBuf;
use std::time::Duration;

pub(super) const KEYS: &[&str] = &["name", "cases", "bench", "threshold", "timeout", "rule"];
const LONGEST_TIMEOUT: Duration = Duration::from_secs(30 * 24 * 3600);

/// Which of a test's two lists of cases is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Bench,
}

/// Something to check, and the cases to check it on.
#[derive(Clone, Debug)]
pub struct Test {
    /// `suite/test`
    pub id: String,
    pub body: Body,
    pub cases: Vec<Case>,
    pub bench: Vec<Case>,
    /// The change in time, in percent, below which `bench` says `same`.
    pub threshold: Option<f64>,
    pub timeout: Option<Duration>,
    pub rules: Vec<Rule>,
    /// The suite's folder, then the folders in its `include`.
    pub include: Vec<PathBuf>,
    /// A digest of all that the file says of this test, whatever its layout and comments.
    pub declaration: blake3::Hash,
}

#[derive(Clone, Debug)]
pub enum Body {
    Kernel(Kernel),
    Command(Command),
}

impl Body {
    pub fn variant_names(&self) -> Vec<&str> {
        match self {
            Self::Kernel(kernel) => kernel.variants.iter().map(|variant| variant.name.as_str()).collect(),
            Self::Command(_) => vec![Command::VARIANT],
        }
    }
}

impl Test {
    pub(super) fn read(
        node: &Node,
        context: &Context<'_>,
        memory: &mut MemoryWatch,
    ) -> Result<Self, FileError> {
        let is_command = node.get("command").is_some();
        let fields = node.fields(&if is_command {
            [KEYS, command::KEYS].concat()
        } else {
            [KEYS, kernel::KEYS, &["command"]].concat()
        })?;
        let id = format!("{}/{}", context.suite, id_part(fields.require("name")?)?);
        let (cases, bench) = case_lists(node, &id, memory)?;
        let body = if is_command {
            Body::Command(Command::read(fields, context)?)
        } else {
            Body::Kernel(Kernel::read(node, fields, [&cases, &bench], context)?)
        };
        Ok(Self {
            rules: fields.each("rule", |node| Rule::read(node, &body.variant_names()))?,
            threshold: fields.optional("threshold", Node::positive)?,
            timeout: fields.optional("timeout", timeout)?,
            include: context.include.to_vec(),
            declaration: node.digest(),
            id,
            body,
            cases,
            bench,
        })
    }

    pub fn cases(&self, purpose: Purpose) -> &[Case] {
        match purpose {
            Purpose::Run => &self.cases,
            Purpose::Bench => &self.bench,
        }
    }
}

/// How many cases a `[[test]]` lists, without expanding them.
pub(super) fn count_cases(test: &Node) -> usize {
    ["cases", "bench"].into_iter().filter_map(|key| test.get(key)).map(case::count).sum()
}

/// A test with neither list has one case, with no parameters.
fn case_lists(test: &Node, id: &str, memory: &mut MemoryWatch) -> Result<(Vec<Case>, Vec<Case>), FileError> {
    let mut expand = |key| test.get(key).map(|list| case::expand(id, list, memory)).transpose();
    match (expand("cases")?, expand("bench")?) {
        (None, None) => Ok((vec![Case::new(id, Params::new(), &test.place)], Vec::new())),
        (cases, bench) => Some((cases.unwrap_or_default(), bench.unwrap_or_default()))
            .filter(|(cases, bench)| !cases.is_empty() || !bench.is_empty())
            .ok_or_else(|| test.error("this test has no case, so it would check nothing")),
    }
}

fn timeout(node: &Node) -> Result<Duration, FileError> {
    let timeout =
        Duration::try_from_secs_f64(node.positive()?).ok().filter(|timeout| *timeout <= LONGEST_TIMEOUT);
    timeout.ok_or_else(|| node.error("a timeout is in seconds, and at most 30 days"))
}

#[cfg(test)]
mod tests {
    use crate::model::chip::Table;

    /// Records store this digest as `sources`, so the text that goes into it must never change.
    #[test]
    fn a_declaration_keeps_the_digest_that_format_1_gave_it() {
        let folder = tempfile::tempdir().unwrap();
        let text = r#"
            [[test]]
            name = "every kind"
            command = ["sh", "-c", "exit 0 # \"é\t"]
            on_simulator = true
            timeout = 2.5
            cases = [{ n = [1, -2], scale = 1e-7 }]"#;
        std::fs::write(folder.path().join("suite.toml"), text).unwrap();
        let suites = crate::suite::load(&[folder.path().to_owned()], &Table::builtin()).unwrap();
        let sources = blake3::hash(suites[0].tests[0].declaration.as_bytes());
        assert_eq!(&sources.to_hex()[..16], "1891a1bdaab7cbd5");
    }
}
