//! `wavecheck init`.

use crate::cli::output::{self, Output};
use crate::suite::SCHEMA;
use crate::support::exit::{Exit, ExitError};
use crate::support::shell;
use std::path::PathBuf;

const FILES: [(&str, &str); 4] = [
    ("suite.toml", include_str!("template/suite.toml")),
    ("leaky.hip", include_str!("template/leaky.hip")),
    ("reference.cpp", include_str!("template/reference.cpp")),
    ("suite.schema.json", SCHEMA),
];

#[derive(clap::Args)]
pub struct Args {
    /// The suite's folder, whose name becomes the suite's; suites/NAME is found without --suites
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<Exit, ExitError> {
    let paths = FILES.map(|(name, _)| args.folder.join(name));
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(ExitError::usage(format!(
            "{} exists, so nothing was written; name another folder",
            taken.display()
        )));
    }
    paths.iter().zip(FILES).try_for_each(|(path, (_, text))| output::write(path, text))?;
    args.output.say(format_args!(
        "wrote a suite in {}; try it with\n\n    wavecheck run --device any --suites {}",
        args.folder.display(),
        shell::path(&args.folder)
    ));
    let files = paths.map(|path| path.display().to_string());
    args.output.json(&serde_json::json!({ "format": 1, "files": files })).map(|()| Exit::Success)
}
