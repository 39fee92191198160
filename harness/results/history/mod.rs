//! A folder of run records, and the changes that it shows.

mod added_columns;
mod changes;
mod classes;
mod conditions;
mod fit;
mod format;
mod journal;
mod machines;
mod names;
mod nights;
mod order;
mod run;
mod sample;
mod series;
mod shards;
mod slowdowns;
mod store;
mod timeline;
mod unjudged;

pub use changes::noise;
pub use conditions::{Conditions, Snapshot};
pub use format::{SIZE_LIMIT, parse, write_record};
pub use journal::{Interrupted, Journal, WrittenFiles};
pub use machines::Machine;
pub use names::{file_prefix, slug};
pub use nights::is_misdated;
pub use order::{is_release, natural};
pub use sample::{Figures, Outcome, Sample, Time, is_time};
pub use series::Series;
pub use store::{list_records, read_record};
pub use timeline::{Case, Night, Timeline, Track};
pub use unjudged::{NIGHT_MACHINES, NIGHT_PLAN, NIGHT_VERDICT, NIGHTS};
