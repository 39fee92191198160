//! The bundled suites.

mod choices;
mod compiled;
mod simulated;
