//! What keeps a GPU from being used.

use super::snapshot::Access;
use std::fmt::{self, Display};

/// Why a GPU cannot be used, and how to mend that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub cause: String,
    pub cure: String,
}

impl Obstacle {
    pub fn new(cause: impl Display, cure: impl Display) -> Self {
        Self { cause: cause.to_string(), cure: cure.to_string() }
    }

    /// Why this process cannot use a device file that exists, if it cannot.
    pub(super) fn of_file(path: &str, access: &Access) -> Option<Self> {
        Some(match access {
            Access::Granted => return None,
            // A user namespace shows every group that it does not map as the overflow group.
            Access::Denied { group: Some(group) }
                if ["nogroup", "nobody", "65534"].contains(&group.as_str()) =>
            {
                Self::new(
                    format!(
                        "permission to {path} is denied: it belongs to a group outside this rootless container"
                    ),
                    "join that group on the host, and start the container with `--group-add keep-groups` (Podman with crun)",
                )
            }
            Access::Denied { group: Some(group) } => Self::new(
                format!("permission to {path} is denied: it belongs to the group {group}"),
                format!(
                    "run `sudo usermod -aG {group} $USER` and log in again, or start the container with `--group-add {group}`"
                ),
            ),
            Access::Denied { group: None } => Self::new(
                format!("permission to {path} is denied, and no group but root's may use it"),
                "give it mode 0660 and the group render (video on some systems) in a udev rule, and join that group",
            ),
            Access::Withheld => Self::new(
                format!("{path} is withheld from this container or job"),
                format!("start the container with `--device {path}`, or ask the scheduler for a GPU"),
            ),
        })
    }
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.cure)
    }
}
