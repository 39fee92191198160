//! The emulator against truth that is not its own: LLVM, the host's arithmetic, and the manuals.

mod coverage;
mod damage;
mod disassembly;
mod encoding;
mod expressions;
mod instructions;
mod rig;
mod schedule;
mod stretches;
mod unwritten;
