//! `wavecheck init`.

use crate::cli::output::{self, Output, note};
use crate::cli::targets::Installation;
use crate::project::Project;
use crate::run::scaffold;
use crate::suite::SCHEMA;
use crate::support::exit::{Exit, ExitError};
use crate::support::shell;
use std::path::{Path, PathBuf};

const EXAMPLE: [(&str, &str); 3] = [
    ("suite.toml", include_str!("template/suite.toml")),
    ("leaky.hip", include_str!("template/leaky.hip")),
    ("reference.cpp", include_str!("template/reference.cpp")),
];

#[derive(clap::Args)]
pub struct Args {
    /// The suite's folder, whose name becomes the suite's; suites/NAME is found without --suites
    #[arg(value_name = "DIR", required_unless_present = "from")]
    folder: Option<PathBuf>,
    /// Write tests for the kernels of this source file or code object
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// The ROCm installation whose compiler reads that source
    #[arg(long, value_name = "PATH", requires = "from")]
    rocm: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<Exit, ExitError> {
    let (mut folder, mut next) = (args.folder.clone().unwrap_or_default(), "try it with");
    let mut files = EXAMPLE.map(|(name, text)| (name, text.to_owned())).to_vec();
    if let Some(file) = &args.from {
        let (project, installation) =
            (Project::find()?, Installation { rocm: args.rocm.clone(), ..Installation::default() });
        let root = project.root.clone().unwrap_or_default();
        folder =
            args.folder.clone().unwrap_or(root.join("suites").join(file.file_stem().unwrap_or_default()));
        let target = &installation.targets(&[], &project)?[0];
        let made = scaffold(file, &folder, &Path::new(".").join(root), target, installation.rocm(&project))?;
        made.notes.iter().for_each(|text| note(format_args!("warning: {text}")));
        (files, next) = (
            vec![("suite.toml", made.suite), ("reference.py", made.references)],
            "fill in each TODO, and try it with",
        );
    }
    files.push(("suite.schema.json", SCHEMA.to_owned()));
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| folder.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(ExitError::usage(format!(
            "{} exists, so nothing was written; name another folder",
            taken.display()
        )));
    }
    paths.iter().zip(files).try_for_each(|(path, (_, text))| output::write(path, &text))?;
    let device = if args.from.is_some() { "emu" } else { "any" };
    args.output.say(format_args!(
        "wrote a suite in {}; {next}\n\n    wavecheck run --device {device} --suites {}",
        folder.display(),
        shell::path(&folder)
    ));
    let files: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    args.output.json(&serde_json::json!({ "format": 1, "files": files })).map(|()| Exit::Success)
}
