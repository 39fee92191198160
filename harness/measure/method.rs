//! How a sample is launched and timed, and which way suits each release of HIP.

use crate::model::chip::Version;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// From here on, a module's kernels can be captured in a graph.
const CAPTURES: Version = Version([5, 5, 0]);
/// From here on, an event takes `hipEventDisableSystemFence`.
const UNFENCED_EVENTS: Version = Version([5, 6, 0]);

/// Ends the `method` of a time that was taken under a load that lasts.
pub const SUSTAINED: &str = "-sustained";

/// How the launches of a sample reach the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Launches {
    /// As one replay of a graph.
    Graph,
    /// One by one.
    Stream,
    /// One by one, with the device held back whenever the host would not keep ahead of it.
    StreamAhead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Method {
    pub launches: Launches,
    /// Its events are the runtime's ordinary ones. HIP's write the caches back to memory, inside the time.
    pub fenced: bool,
}

impl Method {
    pub fn all() -> impl Iterator<Item = Self> {
        let all = [Launches::Graph, Launches::Stream, Launches::StreamAhead].into_iter();
        all.flat_map(|launches| [true, false].map(|fenced| Self { launches, fenced }))
    }

    /// The best method under a version of HIP, or under CUDA for `None`.
    pub fn best(hip: Option<Version>) -> Self {
        let Some(hip) = hip else { return Self { launches: Launches::Graph, fenced: true } };
        // Before 6.2, a replay costs the host as much as the launches in it.
        let graphs_help = hip >= Version([6, 2, 0]) && !graphs_stall(hip);
        let launches = if graphs_help { Launches::Graph } else { Launches::StreamAhead };
        Self { launches, fenced: hip < UNFENCED_EVENTS }
    }

    /// Whether a version of HIP has the calls that this needs.
    pub fn works_with(self, hip: Version) -> bool {
        (self.launches != Launches::Graph || hip >= CAPTURES) && (self.fenced || hip >= UNFENCED_EVENTS)
    }

    /// What takes its place where a graph cannot be captured.
    pub(super) fn without_graphs(self) -> Self {
        Self { launches: if self.fenced { Launches::Stream } else { Launches::StreamAhead }, ..self }
    }

    /// What to say of a time that was taken this way because its baseline was, if there is a better way.
    pub(super) fn note_on_keeping(self, hip: Option<Version>) -> Option<String> {
        let best = Some(Self::best(hip)).filter(|best| *best != self)?;
        let stalls = self.launches == Launches::Graph && hip.is_some_and(graphs_stall);
        let flaw = if stalls { ", which on HIP 6.3 includes a wait for the host" } else { "" };
        Some(format!("timed by the baseline's method, {self}{flaw}; the next --save changes to {best}"))
    }

    /// Splits the `method` of a record, such as `graph-cold`, into a method and what it says of the caches and the load.
    pub fn parse(name: &str) -> Option<(Self, &str)> {
        let (method, _) = name.strip_suffix(SUSTAINED).unwrap_or(name).rsplit_once('-')?;
        Some((Self::all().find(|known| known.to_string() == method)?, &name[method.len() + 1..]))
    }
}

/// HIP 6.3 ends every replay with a callback on the host, and the stream stands still until that has run.
fn graphs_stall(hip: Version) -> bool {
    hip.0[..2] == [6, 3]
}

/// Baselines store these words.
impl Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let launches = match self.launches {
            Launches::Graph => "graph",
            Launches::Stream => "stream",
            Launches::StreamAhead => "stream-ahead",
        };
        write!(f, "{launches}{}", if self.fenced { "" } else { "-unfenced" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_gets_a_method_that_it_can_use() {
        assert_eq!(Method::best(None).to_string(), "graph");
        for (hip, expected) in [
            ([5, 2, 21153], "stream-ahead"),
            ([5, 5, 30201], "stream-ahead"),
            ([5, 7, 31921], "stream-ahead-unfenced"),
            ([6, 1, 40093], "stream-ahead-unfenced"),
            ([6, 2, 41134], "graph-unfenced"),
            ([6, 3, 42134], "stream-ahead-unfenced"),
            ([6, 4, 43484], "graph-unfenced"),
            ([7, 3, 0], "graph-unfenced"),
        ] {
            let best = Method::best(Some(Version(hip)));
            assert_eq!(Method::parse(&format!("{expected}-cold")), Some((best, "cold")), "{hip:?}");
            assert!(best.works_with(Version(hip)) && best.note_on_keeping(Some(Version(hip))).is_none());
        }
    }

    #[test]
    fn a_kept_graph_says_that_hip_6_3_stalls_it() {
        let (kept, _) = Method::parse("graph-cold").unwrap();
        let stalls = |minor| kept.note_on_keeping(Some(Version([6, minor, 0]))).unwrap().contains("a wait");
        assert_eq!([2, 3, 4].map(stalls), [false, true, false]);
    }
}
