//! A command test with its words filled in.

use super::evaluator::Evaluator;
use crate::model::chip::Platform;
use crate::model::diagnosis::Diagnosis;
use crate::model::problem::Value;
use crate::suite::{Command, Expectation, Template};
use crate::support::document::{At, FileError};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A command that will run.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub call: Call,
    pub reason: String,
    pub expected: Vec<Expectation>,
    pub on_simulator: bool,
    pub on_emulator: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Call {
    pub words: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Where it runs: the suite's folder.
    pub folder: PathBuf,
    pub fail_on: Vec<String>,
    pub must_print: Vec<String>,
    /// The diagnoses that its test turns off.
    pub unchecked: Vec<Diagnosis>,
    /// On a virtual card, it may pass with no kernel launched.
    pub may_idle: bool,
}

impl Call {
    /// Placeholders for paths that are chosen when the command runs. No real argument holds a NUL.
    pub const RESULTS: &str = "\0results";
    pub const TIMINGS: &str = "\0timings";

    pub fn mentions(&self, marker: &str) -> bool {
        self.words.iter().chain(self.env.iter().map(|(_, value)| value)).any(|text| text.contains(marker))
    }
}

impl Evaluator<'_> {
    pub fn call(mut self, command: &Command, folder: &Path, platform: &Platform) -> Result<Call, FileError> {
        for (name, value) in
            Command::NAMES.into_iter().zip([&platform.target.processor.name, Call::RESULTS, Call::TIMINGS])
        {
            if !self.scope.has(name) {
                self.scope.set(name, Value::Text(value.to_owned()));
            }
        }
        let filled = |text: &At<Template>| self.fill_holes(text, &text.place);
        let variable = |(name, value): &(String, _)| Ok((name.clone(), filled(value)?));
        Ok(Call {
            words: command.words.iter().map(filled).collect::<Result<_, _>>()?,
            env: command.env.iter().map(variable).collect::<Result<_, FileError>>()?,
            folder: folder.to_owned(),
            fail_on: command.fail_on.clone(),
            unchecked: command.unchecked.clone(),
            may_idle: command.allow_idle || command.on_simulator,
            must_print: command.must_print.clone(),
        })
    }
}
