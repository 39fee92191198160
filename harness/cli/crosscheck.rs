//! `wavecheck crosscheck`.

use super::run::{Args, Console};
use crate::project::Project;
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};

pub fn run(mut args: Args, project: &Project) -> Result<Exit, ExitError> {
    if args.history.is_some() || args.resume {
        return Err(ExitError::usage(
            "a crosscheck is no night, and joins no history; keep it with --json FILE",
        ));
    }
    args.all_variants = args.variant.is_none();
    args.selection.sources.bundled |= args.selection.sources.suites.is_empty();
    let (mut run, mut console) = (args.prepare(project, Purpose::Run, None)?, Console::new(&args));
    let finished = run.crosscheck(&mut console)?;
    console.clear_progress();
    console.report(&run.conclude(finished), None)
}
