//! Reads suites: `suite.toml` and the expressions in it.

mod argument;
mod case;
mod command;
mod context;
mod expression;
mod filter;
mod find;
mod harsh;
mod judging;
mod kernel;
mod names;
mod overrides;
mod rule;
mod schema;
mod template;
mod test;
mod variant;
mod vary;

pub use argument::{BufferDecl, Declaration, PassDecl, ScalarDecl, TypeName};
pub use case::{Case, CaseList, Params};
pub use command::Command;
pub use expression::{Expr, Scope};
pub use filter::Filter;
pub use find::{Suite, bundled, is_suite, load};
pub use judging::ReferenceDecl;
pub use kernel::Kernel;
pub use overrides::Overrides;
pub use rule::{Effect, Expectation, Rule};
pub use schema::SCHEMA;
pub use template::{Define, Template};
pub use test::{Body, Purpose, Test};
pub use variant::{LaunchDecl, Variant};
pub use vary::Variation;
