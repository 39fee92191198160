//! Processors, target ids and capabilities. Pure data.

mod capability;
mod id;
mod table;
mod version;

pub use capability::Requirement;
pub use id::{Fit, TargetId, split_list};
pub use table::{Processor, ProcessorDecl, Table, Target, TargetError, Vendor};
pub use version::{Platform, Version, VersionError};
