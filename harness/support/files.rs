//! Reads text files, and replaces files atomically.

use encoding_rs::DecoderResult;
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
    // The umask applies at creation, so the old mode is set afterwards. Some file systems have no modes.
    let _ = existing.map(|found| file.as_file().set_permissions(found.permissions()));
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Reads a text file of at most `limit` bytes: UTF-8, or UTF-16 with a byte-order mark.
/// The mark is dropped and every line ends in a bare line feed.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        // A pipe has no size, and a file may grow.
        bytes.reserve_exact(size as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
    }
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    // No character grows by more than half on its way from UTF-16 to UTF-8.
    let mut text = String::with_capacity(bytes.len() * 3 / 2 + 8);
    if decoder.decode_to_string_without_replacement(&bytes, &mut text, true).0 != DecoderResult::InputEmpty {
        let (line, encoding) = (1 + text.matches('\n').count(), decoder.encoding().name());
        return Err(io::Error::other(format!("line {line} is not {encoding}; save the file as UTF-8")));
    }
    drop(bytes);
    text.shrink_to_fit();
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
        text = text.replace('\r', "\n");
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_decoded_whole_or_refused_at_its_first_bad_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = |bytes: &[u8]| fs::write(&file, bytes).and_then(|()| read_text(file.path(), 1 << 20));
        let text = "語".repeat(1000);
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
            assert_eq!(read(&bytes).unwrap(), text);
            assert!(read(&bytes[..5]).unwrap_err().to_string().starts_with("line 1 is not UTF-16"));
        }
        assert!(read(b"\xef\xbf\xbd\n\xe9").unwrap_err().to_string().starts_with("line 2 is not UTF-8"));
    }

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
