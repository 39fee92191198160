//! The bundled suites.

mod ceiling;
mod choices;
mod compiled;
mod simulated;
