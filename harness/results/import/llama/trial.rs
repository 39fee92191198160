//! One row of llama-bench, whichever format it was printed in.

use super::settings::Settings;
use crate::results::import::columns::ColumnError;
use crate::results::import::dates::DateError;
use crate::results::import::importer::Time;
use crate::results::import::limits::OverLimit;
use jiff::Timestamp;

pub const TOOL: &str = "llama-bench";

#[derive(Debug, thiserror::Error)]
pub enum LlamaError {
    #[error("{0} has no usable `{1}`")]
    Field(Place, &'static str),
    #[error("{0}: {1}")]
    Date(Place, DateError),
    #[error("its JSON is not valid; was the run cut short? {0}")]
    Json(#[from] serde_json::Error),
    #[error("line {0} has {1} cells under a header of {2}; was the run cut short?")]
    CellCount(usize, usize, usize),
    #[error(transparent)]
    Column(#[from] ColumnError),
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Place {
    #[error("line {0}")]
    Line(usize),
    #[error("result {0}")]
    Result(usize),
}

pub struct Trial {
    pub model: String,
    /// The tokens of the prompt, those that are generated, and those already in the context.
    pub tokens: [u64; 3],
    pub settings: Settings,
    pub time: Time,
    pub commit: Option<String>,
    pub card: Option<String>,
    pub date: Option<Timestamp>,
}

impl Trial {
    /// Such as `test=pp512` or `test=pp512+tg128,depth=4096`.
    pub fn test(&self) -> String {
        let test = match self.tokens {
            [prompt, 0, _] => format!("pp{prompt}"),
            [0, generated, _] => format!("tg{generated}"),
            [prompt, generated, _] => format!("pp{prompt}+tg{generated}"),
        };
        match self.tokens[2] {
            0 => format!("test={test}"),
            depth => format!("test={test},depth={depth}"),
        }
    }
}
