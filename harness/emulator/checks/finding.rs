//! Why a launch stops before its end.

use crate::model::diagnosis::Diagnosis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Bug(Diagnosis),
    /// What would be a fault on a card.
    Crash,
    Unsupported,
    Timeout,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WaveId {
    /// Blocks are counted along x first.
    pub block: u32,
    pub index: u8,
}

/// An instruction that has a part in a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// What it did, such as `loaded by`.
    pub role: &'static str,
    pub address: u32,
    pub wave: Option<WaveId>,
    /// Where the calls that led to it were made, outermost first.
    pub calls: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub cause: Cause,
    /// One line, without the cause's own words.
    pub text: String,
    pub sites: Vec<Site>,
    /// The address at which a card would report a memory fault.
    pub fault: Option<u64>,
    /// The number of an `Origin::Noted` that has a part in it.
    pub note: Option<u32>,
}

impl Finding {
    pub fn new(cause: Cause, text: impl Into<String>) -> Box<Self> {
        Box::new(Self { cause, text: text.into(), sites: Vec::new(), fault: None, note: None })
    }

    pub fn bug(diagnosis: Diagnosis, text: impl Into<String>) -> Box<Self> {
        Self::new(Cause::Bug(diagnosis), text)
    }

    pub fn diagnosis(&self) -> Option<Diagnosis> {
        if let Cause::Bug(diagnosis) = self.cause { Some(diagnosis) } else { None }
    }

    pub fn with(mut self: Box<Self>, role: &'static str, address: u32, wave: Option<WaveId>) -> Box<Self> {
        self.sites.push(Site { role, address, wave, calls: Vec::new() });
        self
    }
}
