//! `wavecheck run`.

use super::{Args, Console};
use crate::project::Project;
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let mut run = args.prepare(project, Purpose::Run, None)?;
    let mut console = Console::new(args);
    let finished = match args.also_build {
        true => run.build_and_execute(&mut console)?,
        false => run.execute(&mut console, &|executor, case| executor.run(case))?,
    };
    console.clear_progress();
    console.report(&run.conclude(finished), None)
}
