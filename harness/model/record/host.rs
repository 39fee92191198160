//! What a record says of the host.

use serde::{Deserialize, Serialize};

/// Facts about the host that identify neither it nor its user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Host {
    pub os: String,
    pub kernel: String,
    pub cpu: String,
    pub cores: usize,
    pub memory_gib: u64,
}
