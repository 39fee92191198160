//! Writes every page of the site.

use super::writer::Writer;
use super::{case, compare, failure, front, lists, matrix};
use crate::report::site::folder::Folder;
use crate::report::site::last_night::LastNight;
use crate::report::site::timings::Change;
use crate::support::exit::ExitError;
use rayon::prelude::*;

/// Writes the site into `folder`, in place of any that was there.
pub fn build(last_night: &LastNight, changes: &[Change], folder: Folder) -> Result<(), ExitError> {
    let writer = Writer::open(last_night, folder)?;
    last_night.timeline.cases.par_iter().try_for_each(|found| case::write(&writer, found))?;
    failure::write(&writer)?;
    compare::write(&writer)?;
    lists::write(&writer, changes)?;
    // The front page comes last, so that its links work from the moment it is there.
    front::write(&writer, &matrix::write(&writer)?, changes)?;
    writer.folder.finish()
}
