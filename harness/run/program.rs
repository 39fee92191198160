//! Runs one program on a virtual card, for `wavecheck exec`.

use crate::backend::VirtualCard;
use crate::emulator::card::{Card, CardError, Exemption, Summary};
use crate::support::exit::{Exit, ExitError};
use crate::support::process::{family, interrupted, keeper, watch_for_interrupts};
use serde::Serialize;
use std::ffi::OsString;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const LOOK_INTERVAL: Duration = Duration::from_millis(50);
/// After Ctrl-C, the program has this long to end by itself.
const TIME_TO_STOP: Duration = Duration::from_secs(1);

pub struct ProgramRequest {
    pub card: VirtualCard,
    pub unchecked: Vec<Exemption>,
    /// It is fine if the program launches no kernel.
    pub allow_idle: bool,
    /// The program and its arguments.
    pub words: Vec<OsString>,
}

/// What `exec --json` writes.
#[derive(Serialize)]
pub struct ProgramRecord {
    pub device: String,
    /// Always true.
    simulated: bool,
    pub seed: u64,
    unchecked: Vec<String>,
    /// As a shell would give it.
    pub program_exit: u8,
    pub exit: u8,
    #[serde(flatten)]
    pub summary: Summary,
}

impl ProgramRequest {
    /// `say` gets each finding as it is made, and now and then a line of progress.
    pub fn run(&self, say: fn(&str)) -> Result<ProgramRecord, ExitError> {
        let card =
            self.card.open(self.unchecked.clone(), say, &std::env::temp_dir()).map_err(
                |error| match error {
                    CardError::Generic(_) => ExitError::usage(error),
                    CardError::Files { .. } => ExitError::machine(error),
                },
            )?;
        let program_exit = self
            .supervise(&card, say)
            .map_err(|error| ExitError::machine(format!("cannot run the program: {error}")))?;
        let summary = card.finish();
        Ok(ProgramRecord {
            device: format!("emu:{}", self.card.target.id),
            simulated: true,
            seed: self.card.seed,
            unchecked: self.unchecked.iter().map(Exemption::to_string).collect(),
            program_exit,
            exit: match interrupted() {
                true => Exit::Interrupted as u8,
                false => exit_code(
                    program_exit,
                    !summary.findings.is_empty(),
                    summary.launches() == 0 && !self.allow_idle,
                ),
            },
            summary,
        })
    }

    fn supervise(&self, card: &Card, say: fn(&str)) -> std::io::Result<u8> {
        let mut command = keeper::command(&self.words);
        card.connect(&mut command);
        watch_for_interrupts();
        family::adopt_orphans();
        let (mut child, (sender, ended)) = (command.spawn()?, mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait()));
        let status = card.showing_progress(say, || {
            let mut interrupted_at = None;
            loop {
                match ended.recv_timeout(LOOK_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => {}
                    status => break status.map_err(std::io::Error::other)?,
                }
                if interrupted() && interrupted_at.get_or_insert_with(Instant::now).elapsed() > TIME_TO_STOP {
                    family::kill_own();
                }
            }
        });
        family::kill_own();
        status.map(keeper::code)
    }
}

fn exit_code(program_exit: u8, has_findings: bool, is_idle: bool) -> u8 {
    match program_exit {
        0 if has_findings => Exit::Failed as u8,
        0 if is_idle => Exit::Machine as u8,
        code => code,
    }
}
