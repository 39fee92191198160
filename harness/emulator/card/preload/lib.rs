//! The library that `wavecheck exec` preloads into a program. It passes what AMD's runtime asks of the kernel driver
//! on to the virtual card, and keeps every real GPU out of sight.
//!
//! `build.rs` builds it with no dependency, and the binary embeds it.
#![allow(unsafe_code)]

#[path = "../protocol.rs"]
mod protocol;

mod libc;

mod link;

mod drm;
mod files;
mod runtime;
