//! The emulator, on what AMD's compiler and assembler make.
