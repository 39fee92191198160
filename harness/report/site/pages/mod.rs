//! The pages of the site. Each file gathers what one kind of page shows, and `templates/` lays it out.

mod build;
mod case;
mod compare;
mod failure;
mod figures;
mod front;
mod lists;
mod matrix;
mod night;
mod scaling;
mod speed;
mod writer;

pub use build::build;
