//! Planted bugs, each of which must be caught for the right reason.
//!
//! A case's `bug` parameter picks a mistake in a kernel, and `none` picks none. Under common/ it is a template argument.
//! Under unusual/ many kernels share an entry point, so that they are compiled together. There the scalar `which` picks
//! the kernel, and `planted` turns its bug on.

mod corpus;
mod models;
