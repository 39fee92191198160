//! A virtual card: it answers the interface of AMD's kernel driver, so that the real runtime, and any program on top
//! of it, runs unchanged on the emulator.
//!
//! The library in `preload/` is loaded into each process of the program, and sends its requests here. Each process gets
//! a [`process::Process`], with an address space of its own and a thread that works through its queues.

mod protocol;

mod settings;

mod topology;

mod log;

mod region;

mod space;

mod events;

mod signal;

mod code;

mod hostcall;

mod unwritten;

mod dispatch;

mod queue;

mod aql;

mod sdma;

mod process;

mod kfd;

mod driver;

mod server;

mod host;

pub use host::{Card, CardError};
pub use log::Summary;
pub use protocol::FOLDER;
pub use settings::{Exemption, Settings};
