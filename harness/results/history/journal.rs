//! A run in progress: a line for the plan, then a line for each result as it finishes.

use super::conditions::Conditions;
use super::format::{RecordError, SIZE_LIMIT, fill_in_backends, parse, write_record};
use super::names;
use crate::model::id::CaseId;
use crate::model::record::{CaseResult, FORMAT, Record};
use crate::model::status::Status;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use tempfile::NamedTempFile;

const EXTENSION: &str = "journal";

/// The file of a run in progress, locked while its process lives. Dropping it leaves the run resumable.
#[derive(Debug)]
pub struct Journal {
    file: File,
    path: PathBuf,
}

/// An interrupted run, locked and ready to go on.
#[derive(Debug)]
pub struct Interrupted {
    journal: Journal,
    /// The record as the run began it, with no results.
    pub header: Record,
    pub conditions: Conditions,
    pub finished: Vec<CaseResult>,
    /// The files that its commands wrote.
    pub written: BTreeSet<String>,
}

/// Notes in a journal, from any thread, which files the run's commands write.
pub struct WrittenFiles(File);

/// A line that names such files.
#[derive(Serialize, Deserialize)]
struct Written {
    written: BTreeSet<String>,
}

/// A journal's first line.
#[derive(Serialize, Deserialize)]
struct Opening {
    format: u32,
    /// A salted hash of the host name, which tells hosts of one class apart without naming them.
    writer: String,
    header: Record,
    planned: Vec<CaseResult>,
    /// A journal without these can be read, but not resumed.
    conditions: Option<Conditions>,
}

struct Contents {
    opening: Opening,
    appended: Vec<CaseResult>,
    written: BTreeSet<String>,
}

impl Journal {
    /// Begins a run in the history `folder`. `planned` has each case as `not-run`.
    pub fn start(
        folder: &Path,
        header: &Record,
        planned: &[CaseResult],
        conditions: Conditions,
    ) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let draft = draft(folder)?;
        let unique = names::slug(&draft.path().file_name().unwrap_or_default().to_string_lossy());
        let path = folder.join(format!("{}{unique}.{EXTENSION}", names::file_prefix(header)));
        let text = line(&Opening::new(&path, header, planned, conditions))?;
        Self::publish(draft, path, &text)
    }

    fn publish(mut draft: NamedTempFile, path: PathBuf, text: &str) -> io::Result<Self> {
        // A file system without locks can still keep a history; only resuming needs them.
        let _ = draft.as_file().try_lock();
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(Self { file: draft.persist(&path)?, path })
    }

    /// Takes over this machine's latest interrupted run of the same command, label, commit, sources, devices and plan,
    /// whose seed and conditions `fits` accepts.
    pub fn interrupted(
        folder: &Path,
        header: &Record,
        planned: &[CaseResult],
        mut fits: impl FnMut(Option<u64>, &Conditions) -> bool,
    ) -> io::Result<Option<Interrupted>> {
        let mut paths: Vec<PathBuf> = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            entries => entries?.flatten().map(|entry| entry.path()).filter(|path| is_journal(path)).collect(),
        };
        paths.sort();
        for path in paths.into_iter().rev() {
            // Only a matching journal is locked. Locking any other could keep its own run from resuming.
            let ours = |Contents { opening, .. }| {
                opening.is_run_of(&path, header, planned)
                    && opening.conditions.is_some_and(|conditions| fits(opening.header.seed, &conditions))
            };
            if !File::open(&path).ok().and_then(|file| contents(&file).ok()).is_some_and(ours) {
                continue;
            }
            let Ok(file) = File::options().read(true).append(true).open(&path) else { continue };
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => continue,
                Err(TryLockError::Error(error)) => {
                    let path = path.display();
                    return Err(io::Error::other(format!("cannot tell whether {path} is in use: {error}")));
                }
            }
            // Another process may have resumed it, and so replaced the file, since it was opened.
            if is_finished(&path) || file.metadata()?.nlink() == 0 {
                continue;
            }
            let Contents { opening, mut appended, written } = contents(&file).map_err(io::Error::other)?;
            appended.retain(|result| result.status != Status::NotRun);
            return Ok(Some(Interrupted {
                journal: Self { file, path },
                header: opening.header,
                conditions: opening.conditions.unwrap_or_default(),
                finished: appended,
                written,
            }));
        }
        Ok(None)
    }

    /// Puts `result` on disk before it returns.
    pub fn append(&mut self, result: &CaseResult) -> io::Result<()> {
        append_line(&self.file, result)?;
        self.file.sync_data()
    }

    pub fn written_files(&self) -> io::Result<WrittenFiles> {
        self.file.try_clone().map(WrittenFiles)
    }

    /// Replaces the journal with the finished record, and returns that record's path.
    pub fn finish(self, record: &Record) -> io::Result<PathBuf> {
        let path = self.path.with_extension("json");
        write_record(&path, record)?;
        // The record's name must be on disk before the journal's is gone. Not every file system syncs folders.
        let _ = File::open(path.parent().unwrap_or(&path)).and_then(|folder| folder.sync_all());
        // Readers pass over a journal that has its record, so one that stays does no harm.
        let _ = fs::remove_file(&self.path);
        Ok(path)
    }
}

impl Interrupted {
    /// Replaces the journal with one that has today's `conditions`, and only the results that are `kept`.
    pub fn resume(
        self,
        planned: &[CaseResult],
        conditions: Conditions,
        kept: &[CaseResult],
    ) -> io::Result<Journal> {
        let path = self.journal.path.clone();
        let mut text = line(&Opening::new(&path, &self.header, planned, conditions))?;
        for result in kept {
            text += &line(result)?;
        }
        Journal::publish(draft(path.parent().unwrap_or(&path))?, path, &text)
    }
}

impl WrittenFiles {
    /// If this fails, the commands only run again after `--resume`.
    pub fn add(&self, written: BTreeSet<String>) {
        if !written.is_empty() {
            let _ = append_line(&self.0, &Written { written });
        }
    }
}

fn draft(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(".")
        .rand_bytes(10)
        .append(true)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
}

fn line(value: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string(value)? + "\n")
}

fn append_line(mut file: &File, value: &impl Serialize) -> io::Result<()> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let length = file.metadata()?.len();
    // Half a line would spoil the next one, should space come free.
    file.write_all(line(value)?.as_bytes()).inspect_err(|_| _ = file.set_len(length))
}

impl Opening {
    fn new(path: &Path, header: &Record, planned: &[CaseResult], conditions: Conditions) -> Self {
        let (header, planned) = (header.clone(), planned.to_vec());
        Self { format: FORMAT, writer: host_hash(path), header, planned, conditions: Some(conditions) }
    }

    fn is_run_of(&self, path: &Path, header: &Record, planned: &[CaseResult]) -> bool {
        let old = &self.header;
        // A named machine may come back under another host name, as a container does.
        (header.machine.is_some() || self.writer == host_hash(path))
            && (&old.command, &old.label, &old.commit) == (&header.command, &header.label, &header.commit)
            && (&old.machine, &old.devices, &old.sources)
                == (&header.machine, &header.devices, &header.sources)
            && (&old.wavecheck, &old.suites, old.repeat) == (&header.wavecheck, &header.suites, header.repeat)
            && self.planned.iter().map(CaseResult::key).eq(planned.iter().map(CaseResult::key))
    }
}

fn host_hash(journal: &Path) -> String {
    let host = sysinfo::System::host_name().unwrap_or_default();
    let salt = journal.file_name().unwrap_or_default().to_string_lossy();
    blake3::hash(format!("{salt}/{host}").as_bytes()).to_hex()[..8].to_owned()
}

pub(super) fn is_journal(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

/// Whether the record that replaces this journal has been written.
pub(super) fn is_finished(journal: &Path) -> bool {
    journal.with_extension("json").exists()
}

fn contents(file: &File) -> Result<Contents, RecordError> {
    let mut bytes = Vec::new();
    file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(RecordError::TooLarge);
    }
    // Whatever follows the last line feed was cut short, perhaps inside a character.
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
    let mut lines = std::str::from_utf8(&bytes)?.lines();
    let mut opening: Opening = parse(lines.next().unwrap_or_default())?;
    fill_in_backends(&mut opening.header);
    let (mut appended, mut written) = (Vec::new(), BTreeSet::new());
    for (line, number) in lines.zip(2..) {
        let damaged = |_| RecordError::DamagedLine(number);
        match line.starts_with(r#"{"written":"#) {
            true => written.extend(serde_json::from_str::<Written>(line).map_err(damaged)?.written),
            false => appended.push(serde_json::from_str(line).map_err(damaged)?),
        }
    }
    Ok(Contents { opening, appended, written })
}

/// The run so far.
pub(super) fn read(path: &Path) -> Result<Record, RecordError> {
    let Contents { opening, appended, .. } = contents(&File::open(path)?)?;
    Ok(Record { results: merge(opening.planned, appended), ..opening.header })
}

/// Puts each result in its planned place. One that was not planned, as a wrapped test's cases are, goes last.
fn merge(mut results: Vec<CaseResult>, appended: Vec<CaseResult>) -> Vec<CaseResult> {
    let mut places: HashMap<(CaseId, String), Vec<usize>> = HashMap::new();
    for (place, planned) in results.iter_mut().enumerate() {
        planned.message = Some("the run had not reached the end of this case".to_owned());
        places.entry((planned.case.clone(), planned.device.clone())).or_default().push(place);
    }
    for result in appended {
        let fits = |&&place: &&usize| {
            let build = |result| CaseResult::key(result).build();
            let mut fields = build(&results[place]).into_iter().zip(build(&result));
            results[place].status == Status::NotRun
                && fields.all(|(planned, ran)| planned.is_none() || planned == ran)
        };
        match places.get(&(result.case.clone(), result.device.clone())).and_then(|all| all.iter().find(fits))
        {
            Some(&place) => results[place] = result,
            None => results.push(result),
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::{BackendKind, DeviceRecord};
    use crate::results::history::store::read_record;

    fn header() -> Record {
        let backend = Some(BackendKind::Gpu);
        let device =
            DeviceRecord { id: "hip:0".into(), target: "gfx90a".into(), backend, ..Default::default() };
        let (command, label) = ("run".into(), Some("../6.4 rc1".into()));
        Record { format: FORMAT, command, label, seed: Some(7), devices: vec![device], ..Default::default() }
    }

    fn planned() -> Vec<CaseResult> {
        ["a", "b", "é"].map(|case| CaseResult::new(case, "hip:0", Status::NotRun)).to_vec()
    }

    fn start(folder: &Path) -> Journal {
        Journal::start(folder, &header(), &planned(), Conditions::default()).unwrap()
    }

    fn interrupted(folder: &Path, header: &Record, planned: &[CaseResult]) -> Option<Interrupted> {
        Journal::interrupted(folder, header, planned, |_, _| true).unwrap()
    }

    fn passed(case: &str) -> CaseResult {
        CaseResult { variant: Some("v".into()), ..CaseResult::new(case, "hip:0", Status::Pass) }
    }

    fn statuses(path: &Path) -> Vec<Status> {
        read_record(path).unwrap().results.iter().map(|result| result.status).collect()
    }

    /// Unlocks as a dead process does. Dropping is not enough: a child that another test forks shares the lock.
    fn kill(journal: Journal) -> PathBuf {
        journal.file.unlock().unwrap();
        journal.path
    }

    #[test]
    fn a_kill_at_any_byte_keeps_every_finished_result() {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = start(folder.path());
        journal.append(&passed("b")).unwrap();
        journal.written_files().unwrap().add(["log".to_owned()].into());
        let whole = journal.file.metadata().unwrap().len() as usize;
        journal.append(&passed("é")).unwrap();
        let path = kill(journal);
        let bytes = fs::read(&path).unwrap();
        for end in whole..bytes.len() {
            fs::write(&path, &bytes[..end]).unwrap();
            assert_eq!(statuses(&path), [Status::NotRun, Status::Pass, Status::NotRun]);
        }

        let fresh = Record { seed: Some(8), ..header() };
        let resumed = interrupted(folder.path(), &fresh, &planned()).unwrap();
        assert_eq!((resumed.header.seed, &resumed.finished[..]), (Some(7), &[passed("b")][..]));
        assert!(resumed.written.contains("log"));
        resumed
            .resume(&planned(), Conditions::default(), &[passed("b")])
            .unwrap()
            .append(&passed("a"))
            .unwrap();
        assert_eq!(statuses(&path), [Status::Pass, Status::Pass, Status::NotRun]);
    }

    #[test]
    fn finishing_leaves_one_record_in_the_form_of_json_output() {
        let folder = tempfile::tempdir().unwrap();
        let record = Record { results: vec![passed("a")], ..header() };
        let path = start(folder.path()).finish(&record).unwrap();
        assert_eq!(path.parent(), Some(folder.path()));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(path).unwrap(), serde_json::to_string_pretty(&record).unwrap() + "\n");
    }

    #[test]
    fn resumes_neither_a_live_run_nor_a_different_one_nor_a_finished_one() {
        let folder = tempfile::tempdir().unwrap();
        let resumes = |header: &Record, planned: &[CaseResult]| {
            let resumed = interrupted(folder.path(), header, planned);
            resumed.map(|resumed| kill(resumed.journal)).is_some()
        };
        let journal = start(folder.path());
        assert!(!resumes(&header(), &planned()));
        let path = kill(journal);
        assert!(resumes(&header(), &planned()));
        assert!(!resumes(&header(), &planned()[1..]));
        assert!(!resumes(&Record { commit: Some("abc".into()), ..header() }, &planned()));
        assert!(!resumes(&Record { repeat: Some(100), ..header() }, &planned()));
        assert!(!resumes(&Record { machine: Some("other".into()), ..header() }, &planned()));
        let mut upgraded = header();
        upgraded.devices[0].toolchain = Some("HIP 7.0.51831".into());
        assert!(!resumes(&upgraded, &planned()));
        write_record(&path.with_extension("json"), &header()).unwrap();
        assert!(!resumes(&header(), &planned()));
    }

    #[test]
    fn a_journal_with_no_conditions_is_read_but_not_resumed() {
        let folder = tempfile::tempdir().unwrap();
        let path = kill(start(folder.path()));
        let mut opening: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        opening.as_object_mut().unwrap().remove("conditions").unwrap();
        opening["header"]["devices"][0].as_object_mut().unwrap().remove("backend").unwrap();
        fs::write(&path, line(&opening).unwrap() + &line(&passed("a")).unwrap()).unwrap();
        assert_eq!(statuses(&path), [Status::Pass, Status::NotRun, Status::NotRun]);
        assert_eq!(read_record(&path).unwrap().devices, header().devices);
        assert!(interrupted(folder.path(), &header(), &planned()).is_none());
    }

    #[test]
    fn a_damaged_line_in_the_middle_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = start(folder.path());
        journal.file.write_all(b"{\"case\n").unwrap();
        journal.append(&passed("a")).unwrap();
        assert_eq!(read_record(&journal.path).unwrap_err().cause, "line 2 is damaged");
    }
}
