//! The command line: it parses arguments, calls the layers before it, and prints. One file or folder a command.

mod bench;
mod bisect;
mod build;
mod cargo;
mod check;
mod compare;
mod crosscheck;
mod devices;
mod doctor;
mod entry;
mod exec;
mod fleet;
mod history_folder;
mod hunt;
mod import;
mod inspect;
mod output;
mod plan;
mod report;
mod run;
mod selection;
mod starter;
mod targets;
mod tune;
mod worker;

pub use cargo::{Harness, Stopwatch};
pub use entry::main;
