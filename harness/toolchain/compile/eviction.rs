//! Keeps the cache within its size limit, by removing the entries that were used longest ago.
//!
//! An entry's modification time is its last use. A process holds a shared lock on each entry that it is using, and
//! such an entry is never removed. Nothing here fails a build: what cannot be removed just stays.

use crate::model::status::Fault;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The cache's folder of entries.
pub const BUILT: &str = "built";
/// Its folder of the headers and suites that each release unpacks.
pub const FILES: &str = "files";
/// How the name of a build's own folder starts.
pub const SCRATCH: &str = "building-";
/// A file with the entries' total size and the day of the last sweep. It spares most builds a look at every entry.
const LEDGER: &str = "usage";

const VARIABLE: &str = "WAVECHECK_CACHE_SIZE";
const USUAL_LIMIT: u64 = 2 << 30;
const MINUTE: Duration = Duration::from_secs(60);
/// No build lasts this long, so older temporary files are those of a killed one.
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);
const MONTH: Duration = Duration::from_secs(30 * 24 * 3600);

/// The limit in bytes.
pub fn limit() -> Result<u64, Fault> {
    let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(USUAL_LIMIT);
    };
    let text = text.to_string_lossy();
    parse_size(&text)
        .ok_or_else(|| Fault::error(format!("{VARIABLE} is `{text}`; give a size such as 500M or 10G")))
}

fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let is_unit =
        |letter: &&str| ["", "B", "IB"].iter().any(|ending| unit.strip_prefix(letter) == Some(ending));
    let power = ["", "K", "M", "G", "T"].iter().position(is_unit)?;
    let number = number.trim().parse::<f64>().ok().filter(|number| *number > 0.0)?;
    Some((number * (1u64 << (10 * power)) as f64) as u64)
}

/// Keeps an entry from being removed while `file` is open.
pub fn hold(file: &File) {
    // Some network file systems refuse locks. There, `evict` goes by age.
    let _ = file.lock_shared();
}

pub fn mark_used(file: &File) {
    if file.metadata().is_ok_and(|found| age(&found) > MINUTE) {
        // Unlike a chosen time, "now" may be set by anyone who may write to the file.
        let now = nix::sys::time::TimeSpec::UTIME_NOW;
        let _ = nix::sys::stat::futimens(file, &now, &now);
    }
}

/// Counts a new entry of `size` bytes. Sweeps the cache if that takes it over `limit`, and otherwise once a day.
pub fn account_for(root: &Path, size: u64, limit: u64) {
    let opened = File::options().read(true).write(true).create(true).truncate(false).open(root.join(LEDGER));
    let Ok(mut ledger) = opened else { return };
    let _ = ledger.lock();
    let today = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / DAY.as_secs();
    let mut text = String::new();
    let _ = ledger.read_to_string(&mut text);
    let known = text.strip_suffix(&format!(" {today}\n")).and_then(|total| total.parse::<u64>().ok());
    let total = known.map(|total| total.saturating_add(size)).filter(|total| *total <= limit);
    let line = format!("{} {today}\n", total.unwrap_or_else(|| sweep(root, limit)));
    let _ = ledger.write_all_at(line.as_bytes(), 0).and_then(|()| ledger.set_len(line.len() as u64));
    // Closing is not enough if another thread has just started a compiler, which shares the lock for a moment.
    let _ = ledger.unlock();
}

/// Removes leftovers and old entries, and returns the size of the entries that remain.
/// The cache may be in a folder that holds other things too, so only names of the cache's own forms are touched.
fn sweep(root: &Path, limit: u64) -> u64 {
    let is_digest =
        |name: &str, length| name.len() == length && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let scratch = list(root).filter(|(name, _, found)| name.starts_with(SCRATCH) && age(found) > HOUR);
    let unpacked =
        list(&root.join(FILES)).filter(|(name, _, found)| is_digest(name, 16) && age(found) > MONTH);
    scratch.chain(unpacked).for_each(|(_, path, _)| _ = fs::remove_dir_all(path));

    let mut entries = Vec::new();
    for (name, path, found) in list(&root.join(BUILT)) {
        let is_lock = name.strip_suffix(".lock").is_some_and(|entry| is_digest(entry, 40));
        if is_digest(&name, 40) {
            entries.push((path, found));
        } else if (is_lock || name.starts_with(".tmp")) && age(&found) > HOUR {
            let _ = fs::remove_file(path);
        }
    }
    let mut total: u64 = entries.iter().map(|(_, found)| found.len()).sum();
    // Going a tenth below the limit leaves room for many builds before the next sweep.
    let goal = if total > limit { limit - limit / 10 } else { limit };
    entries.sort_by_key(|(_, found)| found.modified().ok());
    for (path, found) in entries {
        if total > goal && evict(&path, &found) {
            total -= found.len();
        }
    }
    total
}

/// Removes an entry unless it is in use.
fn evict(path: &Path, found: &Metadata) -> bool {
    // NFS locks a file for one process only if it is open for writing.
    let Ok(file) = File::options().append(true).open(path).or_else(|_| File::open(path)) else {
        return false;
    };
    let is_free = match file.try_lock() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => age(found) > DAY,
    };
    is_free && fs::remove_file(path).is_ok()
}

fn list(folder: &Path) -> impl Iterator<Item = (String, PathBuf, Metadata)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| {
        Some((entry.file_name().into_string().ok()?, entry.path(), entry.metadata().ok()?))
    })
}

fn age(found: &Metadata) -> Duration {
    found.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_sizes_as_people_write_them() {
        for (text, bytes) in [("4096", 4096), ("500M", 500 << 20), ("1.5 GiB", 3 << 29), ("2kb", 2048)] {
            assert_eq!(super::parse_size(text), Some(bytes), "{text}");
        }
        for text in ["0", "-1G", "G", "lots", "5 parsecs", "1e3"] {
            assert_eq!(super::parse_size(text), None, "{text}");
        }
    }
}
