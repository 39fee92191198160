//! Writes every page of the site.

use super::writer::Writer;
use super::{case, compare, failure, front, lists, matrix, night, scaling, speed};
use crate::report::site::chart::Calendar;
use crate::report::site::folder::Folder;
use crate::report::site::last_night::LastNight;
use crate::report::site::timings::Change;
use crate::support::exit::ExitError;
use rayon::prelude::*;

/// Writes the site into `folder`, in place of any that was there.
pub fn build(last_night: &LastNight, changes: &[Change], folder: Folder) -> Result<(), ExitError> {
    let (writer, calendar) = (Writer::open(last_night, folder)?, Calendar::of(last_night.timeline));
    let swept = scaling::write(&writer)?;
    last_night
        .timeline
        .cases
        .par_iter()
        .try_for_each(|found| case::write(&writer, &calendar, &swept, found))?;
    speed::write(&writer, &calendar, &swept)?;
    failure::write(&writer)?;
    night::write(&writer, changes)?;
    compare::write(&writer)?;
    lists::write(&writer, changes)?;
    // The front page comes last, so that its links work from the moment it is there.
    front::write(&writer, &matrix::write(&writer)?, changes)?;
    writer.folder.finish()
}
