//! Tests that need a kernel's exact bytes in and out. The rest run the binary.

mod fp8;
mod kernels;
mod layouts;
