//! What a new user meets first, and what an old one must be able to keep.

mod first_steps;
mod formats;
mod rough_use;
