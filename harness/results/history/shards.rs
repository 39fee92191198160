//! Which parts of a sharded run have reached the history.

use crate::model::record::Record;
use std::collections::{BTreeMap, BTreeSet};

/// For each command and number of shards, the shards that reported. A whole run is shard 1 of 1.
#[derive(Clone, Debug, Default)]
pub struct Shards(BTreeMap<(String, u32), BTreeSet<u32>>);

impl Shards {
    pub(super) fn of(record: &Record) -> Self {
        let numbers = |text: &str| {
            let (part, of) = text.split_once('/')?;
            Some((part.parse().ok()?, of.parse().ok()?)).filter(|(part, of)| (1..=*of).contains(part))
        };
        let (part, of) = record.shard.as_deref().and_then(numbers).unwrap_or((1, 1));
        Self([((record.command.clone(), of), [part].into())].into())
    }

    pub(super) fn add(&mut self, other: &Self) {
        for (run, parts) in &other.0 {
            self.0.entry(run.clone()).or_default().extend(parts);
        }
    }

    /// How many are missing. A command that was also run in full, in any number of shards, lacks none.
    pub fn missing(&self) -> usize {
        let mut fewest: BTreeMap<&str, usize> = BTreeMap::new();
        for ((command, of), parts) in &self.0 {
            let missing = *of as usize - parts.len();
            fewest.entry(command).and_modify(|fewest| *fewest = missing.min(*fewest)).or_insert(missing);
        }
        fewest.values().sum()
    }
}
