//! Planted bugs, each of which must be caught for the right reason.
//!
//! A case's `bug` parameter picks a mistake in one of the kernels under suites/, and `none` picks none.

mod corpus;
