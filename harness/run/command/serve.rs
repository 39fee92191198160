//! The worker that starts a command and reads what it prints and writes.

use super::{Report, gtest, xml};
use crate::backend::VirtualCard;
use crate::emulator::card::{Card, Exemption};
use crate::model::record::CaseResult;
use crate::model::status::Fault;
use crate::plan::Call;
use crate::results::import::{file_at, timings_in};
use crate::support::process::{Channel, ending, family};
use regex::bytes::RegexSet;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

pub const ROLE: &str = "command";
/// Times are looked for in this many bytes of the output or of a file. Patterns are matched against all of the output.
const LARGEST_TEXT: u64 = 64 << 20;
const LONGEST_LINE: u64 = 1 << 20;
const TAIL_LINES: usize = 20;
/// An `xfail` rule has to cover each line that matches `fail_on`. This many are kept to compare it with.
const FAIL_ON_LINES: usize = 10_000;
/// How long a process that the command left behind may keep its output open.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub call: Call,
    /// An empty folder for the files that it writes.
    pub folder: PathBuf,
    pub timed: bool,
    /// On an emulated device, the card that it gets.
    pub card: Option<VirtualCard>,
}

pub fn serve(channel: &Channel) {
    family::adopt_orphans();
    while let Some(task) = channel.receive::<Task>() {
        channel.send(&run(&task));
    }
    // The supervisor has gone.
    // Kill the child processes here, since this thread may exit before the lifeline kills them.
    family::kill_own();
}

/// What has been seen of the output so far.
#[derive(Default)]
struct Seen {
    fail_on_lines: Vec<String>,
    gtest: gtest::Printed,
    printed: Vec<u64>,
    tail: VecDeque<String>,
    text: Vec<u8>,
    length: u64,
}

fn run(task: &Task) -> Result<Report, Fault> {
    let call = &task.call;
    let (results, timings) = (task.folder.join("results.xml"), task.folder.join("timings"));
    let placed = |text: &str| {
        text.replace(Call::RESULTS, &results.to_string_lossy())
            .replace(Call::TIMINGS, &timings.to_string_lossy())
    };
    let program = &call.words[0];
    let unstarted = |error: io::Error| {
        Fault::error(format!("cannot start `{program}` in {}: {error}", call.folder.display()))
    };
    // A runner such as ctest reports for its programs, and they would all share these files.
    let traces = (!call.mentions(Call::RESULTS)).then(|| gtest::Traces::prepare(&task.folder));
    let traces = traces.transpose().map_err(unstarted)?;
    let (pipe, sink) = io::pipe().map_err(unstarted)?;
    let exemptions =
        || call.unchecked.iter().map(|check| Exemption { diagnosis: *check, kernel: None }).collect();
    let card = task.card.as_ref().map(|card| card.open(exemptions(), say, &task.folder));
    let card = card.transpose().map_err(Fault::error)?;
    let mut command =
        Command::new(if program.contains('/') { call.folder.join(program) } else { program.into() });
    command
        .args(call.words[1..].iter().map(|word| placed(word)))
        .current_dir(&call.folder)
        .envs(traces.iter().flat_map(gtest::Traces::variables))
        .envs(call.env.iter().map(|(name, value)| (name, placed(value))))
        .stdout(sink.try_clone().map_err(unstarted)?)
        .stderr(sink);
    card.iter().for_each(|card| card.connect(&mut command));
    let mut child = command.spawn().map_err(unstarted)?;
    // It holds the pipe open.
    drop(command);

    let seen = Arc::new(Mutex::new(Seen { printed: vec![0; call.must_print.len()], ..Seen::default() }));
    let patterns = (
        RegexSet::new(&call.fail_on).map_err(Fault::error)?,
        RegexSet::new(&call.must_print).map_err(Fault::error)?,
    );
    let (done, closed) = mpsc::channel();
    std::thread::spawn({
        let seen = Arc::clone(&seen);
        move || done.send(watch(pipe, &patterns, &seen))
    });
    let status = match &card {
        Some(card) => card.showing_progress(say, || family::wait_among_orphans(&mut child)),
        None => family::wait_among_orphans(&mut child),
    };
    let status = status.map_err(unstarted)?;
    let Ok(read) = closed.recv_timeout(LINGER) else {
        return Err(Fault::error(
            "it ended, but left a process running that may still have had a failure to print",
        ));
    };
    read.map_err(|error| Fault::error(format!("cannot read the output of `{program}`: {error}")))?;
    let emulated = card.map(Card::finish);
    let Some(code) = status.code() else {
        // The supervisor adds what was printed, which has the findings.
        let unsupported = emulated
            .iter()
            .flat_map(|summary| summary.faults())
            .find(|fault| fault.message.starts_with("unsupported"));
        return Err(unsupported.unwrap_or_else(|| Fault::crash(format!("`{program}` {}", ending(status)))));
    };
    let seen = std::mem::take(&mut *seen.lock().expect("the watcher has ended"));
    let parts = match &traces {
        Some(traces) => reported(&traces.reports(call, &seen.gtest))
            .and_then(|parts| traces.check(call, &seen.gtest, parts)),
        None => reported(&[results]),
    };
    let parts = parts.and_then(|parts| match task.timed {
        true => Ok(Some([parts.unwrap_or_default(), timed(call, &timings, &seen)?].concat())),
        false => Ok(parts),
    });
    Ok(Report {
        code,
        fail_on_lines: seen.fail_on_lines,
        printed: seen.printed,
        parts,
        emulated,
        tail: Vec::from(seen.tail).join("\n"),
    })
}

/// The supervisor keeps the end of standard error, to show if the command crashes or has to be killed.
fn say(text: &str) {
    let _ = writeln!(io::stderr(), "wavecheck: {text}");
}

fn watch(
    pipe: impl Read,
    (fail_on, must_print): &(RegexSet, RegexSet),
    seen: &Mutex<Seen>,
) -> io::Result<()> {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while pipe.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        // The supervisor keeps the end of stderr, to show if the command has to be killed.
        let _ = io::stderr().write_all(&line);
        let mut seen = seen.lock().expect("only this thread writes");
        // Text after a carriage return, as from a progress meter, counts as a new line.
        for text in String::from_utf8_lossy(&line).trim_end().split('\r') {
            let plain = console::strip_ansi_codes(text.trim_end());
            let short: String = plain.chars().take(400).collect();
            if fail_on.is_match(plain.as_bytes()) {
                match seen.fail_on_lines.len() {
                    ..FAIL_ON_LINES => seen.fail_on_lines.push(short.clone()),
                    FAIL_ON_LINES => seen.fail_on_lines.push(format!("(one of over {FAIL_ON_LINES})")),
                    _ => {}
                }
            }
            seen.gtest.see(&plain);
            must_print.matches(plain.as_bytes()).into_iter().for_each(|index| seen.printed[index] += 1);
            if seen.tail.len() == TAIL_LINES {
                seen.tail.pop_front();
            }
            seen.tail.push_back(short);
        }
        seen.length += line.len() as u64;
        if seen.length <= LARGEST_TEXT {
            seen.text.extend(&line);
        }
        line.clear();
    }
    Ok(())
}

/// The tests in these XML files, or `None` if there is no file.
fn reported(files: &[PathBuf]) -> Result<Option<Vec<CaseResult>>, Fault> {
    let unreadable = |cause: &dyn Display| Fault::error(format!("its results cannot be read: {cause}"));
    let read = |file: &PathBuf| {
        let text =
            crate::support::files::read_text(file, LARGEST_TEXT).map_err(|error| unreadable(&error))?;
        xml::read(&text).map_err(|error| unreadable(&error))
    };
    Ok(Some(files.iter().map(read).collect::<Result<Vec<_>, _>>()?.concat()).filter(|_| !files.is_empty()))
}

fn timed(call: &Call, timings: &Path, seen: &Seen) -> Result<Vec<CaseResult>, Fault> {
    let unreadable = |cause: &dyn Display| Fault::error(format!("its times cannot be read: {cause}"));
    let text = if call.mentions(Call::TIMINGS) {
        let text = file_at(timings).and_then(|file| crate::support::files::read_text(&file, LARGEST_TEXT));
        text.map_err(|error| unreadable(&error))?
    } else if seen.length > LARGEST_TEXT {
        let limit = LARGEST_TEXT >> 20;
        return Err(unreadable(&format!(
            "it printed more than the limit of {limit} MiB; have it write them to {{timings}}"
        )));
    } else {
        String::from_utf8_lossy(&seen.text).into_owned()
    };
    timings_in(&text).map_err(|error| unreadable(&error))
}
