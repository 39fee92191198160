//! The emulator, on what AMD's compiler and assembler make.

mod assembly;
mod choosing;
mod findings;
mod loading;
mod observing;
mod printing;
mod project;
