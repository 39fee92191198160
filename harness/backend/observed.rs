//! What a back end with no card can tell of a run, beside its outputs.

use crate::model::record::Cost;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

/// One run: `prepare` and the launches.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Of the launches, without `prepare`.
    pub cost: Option<Cost>,
    /// What the kernels printed.
    pub printed: String,
    /// The lines of the traced wave. Empty if no launch had that wave.
    pub trace: Vec<String>,
}

/// One wave of a grid, written as `X,Y,Z:WAVE`. Parts that are left out are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaveChoice {
    pub block: [u32; 3],
    pub wave: u8,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a block and perhaps a wave in it, such as 3 or 3,1,0:2")]
pub struct WaveChoiceError;

impl FromStr for WaveChoice {
    type Err = WaveChoiceError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (ids, wave) = text.split_once(':').unwrap_or((text, "0"));
        let mut block = [0; 3];
        for (axis, id) in ids.split(',').enumerate() {
            *block.get_mut(axis).ok_or(WaveChoiceError)? = id.trim().parse().map_err(|_| WaveChoiceError)?;
        }
        Ok(Self { block, wave: wave.trim().parse().map_err(|_| WaveChoiceError)? })
    }
}

impl Display for WaveChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.block;
        write!(f, "wave {} of block ({x}, {y}, {z})", self.wave)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_block_and_a_wave() {
        let read = |text: &str| text.parse().ok().map(|WaveChoice { block, wave }| (block, wave));
        assert_eq!(read("3"), Some(([3, 0, 0], 0)));
        assert_eq!(read("3, 1,4:2"), Some(([3, 1, 4], 2)));
        assert_eq!(["", "1,2,3,4", "-1", "1:256", "1:", "1:2:3", "x"].map(read), [None; 7]);
    }
}
