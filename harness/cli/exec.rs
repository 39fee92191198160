//! `wavecheck exec`. Standard output belongs to the program, so all that this says goes to standard error.

use super::output::{Output, note};
use crate::backend::VirtualCard;
use crate::emulator::card::Exemption;
use crate::model::record::BackendKind;
use crate::project::Project;
use crate::run::{ProgramRecord, ProgramRequest};
use crate::support::exit::{Exit, ExitError};
use crate::support::wording::count;
use crate::toolchain::device::Selector;
use std::ffi::OsString;

#[derive(clap::Args)]
pub struct Args {
    /// The chip to emulate, such as emu:gfx1101
    #[arg(long, value_name = "emu:TARGET")]
    device: String,
    /// Accept a program that launches no kernel of its own, as when it only lists its tests
    #[arg(long)]
    allow_idle: bool,
    /// Turn one diagnosis off, for every kernel or for those of that name, in which * stands for any text
    #[arg(long, value_name = "CHECK[:KERNEL]")]
    unchecked: Vec<Exemption>,
    /// Chooses the order in which waves run
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The card's memory in GiB. Only what the program touches takes the host's
    #[arg(long, value_name = "GIB", default_value_t = VirtualCard::USUAL_MEMORY_GIB)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1024))]
    memory: u64,
    /// Print a line for each launch
    #[arg(long, short)]
    verbose: bool,
    /// Run none of the program's kernels, to see that its tests then fail
    #[arg(long, conflicts_with = "allow_idle")]
    skip_kernels: bool,
    #[command(flatten)]
    output: Output,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

impl Args {
    pub fn run(self, project: &Project) -> Result<u8, ExitError> {
        let Selector::Modelled(BackendKind::Emu, target) =
            Selector::parse(&self.device, &project.table).map_err(ExitError::usage)?
        else {
            let device = &self.device;
            return Err(ExitError::usage(format!(
                "exec runs on one emulated chip, such as emu:gfx1101, and `{device}` is none"
            )));
        };
        let card = VirtualCard {
            target,
            memory_gib: self.memory,
            seed: self.seed,
            skips_kernels: self.skip_kernels,
            announces_launches: self.verbose,
        };
        let request = ProgramRequest {
            card,
            unchecked: self.unchecked,
            allow_idle: self.allow_idle,
            words: self.words,
        };
        let record = request.run(|text| note(format_args!("wavecheck: {text}")))?;
        conclude(&request, &record);
        self.output.json(&record).map(|()| record.exit)
    }
}

fn conclude(request: &ProgramRequest, record: &ProgramRecord) {
    let (summary, device) = (&record.summary, &record.device);
    for finding in summary.findings.iter().filter(|finding| finding.count > 1) {
        let first_line = finding.message.lines().next().unwrap_or_default();
        note(format_args!("wavecheck: {} times in `{}`: {first_line}", finding.count, finding.kernel));
    }
    if let Some(reason) = summary.idleness().filter(|_| summary.findings.is_empty()) {
        if record.program_exit == 0 && record.exit == Exit::Machine as u8 {
            let advice = match request.card.skips_kernels {
                true => "it passes with its kernels skipped, so it does not check their results",
                false => "if it is not meant to launch any, pass --allow-idle",
            };
            note(format_args!("error: {reason}\n{advice}"));
        }
        return;
    }
    let launches = summary.launches();
    note(format_args!(
        "wavecheck: {launches} launch{} of {} on {device}, with {} (emulated, so no evidence for a card)",
        if launches == 1 { "" } else { "es" },
        count(summary.kernels.len(), "kernel"),
        count(summary.findings.len(), "finding"),
    ));
    let is_used =
        |exemption: &&Exemption| summary.kernels.iter().any(|kernel| exemption.covers_name(&kernel.name));
    for exemption in request.unchecked.iter().filter(is_used) {
        note(format_args!("wavecheck: unchecked: {exemption}"));
    }
}
