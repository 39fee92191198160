//! Charts as SVG files that stand alone, and the data with which `chart.js` lets a reader explore them.

mod axis;
mod canvas;
mod content;
mod data;
mod draw;
mod nights;
mod places;
mod quantity;
mod scaling;
mod text;

pub use content::Chart;
pub use data::data;
pub use draw::svg;
pub use nights::Calendar;
pub use quantity::Quantity;
pub use scaling::{Timed, scaling};
