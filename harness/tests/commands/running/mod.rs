//! Suites, `plan`, `run`, `hunt` and `compare`.

mod ad_hoc;
mod command_tests;
mod compare;
mod harsh;
mod hunt;
mod isolation;
mod mistakes;
mod own_inputs;
mod planning;
mod project;
mod results;
mod resuming;
pub mod sample;
