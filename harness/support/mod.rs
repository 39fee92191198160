//! Plumbing that knows nothing of GPUs: processes, files, git, CSV, TOML and wording.

pub mod document;
pub mod exit;
pub mod files;
pub mod git;
pub mod memory;
pub mod pages;
pub mod patch;
pub mod printable;
pub mod privacy;
pub mod process;
pub mod random;
pub mod shell;
pub mod simd;
pub mod spreadsheet;
pub mod wording;
