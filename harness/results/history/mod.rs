//! A folder of run records, and the changes that it shows.

mod changes;
mod fit;
mod journal;
mod machines;
pub(super) mod names;
mod nights;
mod order;
pub(super) mod sample;
mod series;
mod shards;
pub(super) mod store;
mod timeline;

pub use changes::noise;
pub use journal::Journal;
pub use machines::Machine;
pub use names::slug;
pub use sample::{Outcome, Sample, Time};
pub use series::Series;
pub use store::{SIZE_LIMIT, parse, read_record};
pub use timeline::{Case, Timeline, Track};
