//! Reading the text that people save, and writing files whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Replaces `path` in one step, so that a kill or a full disk leaves the old file. Creates its folder.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        // A device or a named pipe is written to, never replaced.
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let usual = Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new().prefix(".wavecheck").permissions(usual).tempfile_in(folder)?;
    // Set after creation, which the umask has a say in. Not every file system has modes.
    let _ = existing.map(|found| file.as_file().set_permissions(found.permissions()));
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Reads a text file of at most `limit` bytes: UTF-8, or UTF-16 with a byte-order mark.
/// The mark is dropped and every line ends in a bare line feed.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
    }
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map_err(|_| io::Error::other("it is not valid UTF-16; save it as UTF-8"))
    };
    let text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match std::str::from_utf8(rest) {
            Ok(text) => text.to_owned(),
            Err(error) => {
                let line = 1 + rest[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
                return Err(io::Error::other(format!("line {line} is not UTF-8; save the file as UTF-8")));
            }
        },
    };
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_mode() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for mode in [0o666, 0o600] {
            fs::set_permissions(&file, Permissions::from_mode(mode)).unwrap();
            replace(file.path(), b"new").unwrap();
            assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, mode);
        }
    }
}
