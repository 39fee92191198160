//! Formats that are known to hold no GPU code. Anything else is unknown, and so not checked.

use std::io::Read;

const SIGNATURES: &[&[u8]] = &[
    b"\x89PNG\r\n",
    b"\xff\xd8\xff",
    b"GIF8",
    b"%PDF-",
    b"wOFF",
    b"wOF2",
    // A gettext catalogue.
    b"\xde\x12\x04\x95",
];
/// How much of a gzip file is unpacked to see that it is text, as manual pages and change logs are.
const LARGEST_UNPACKED: u64 = 16 << 20;

pub fn is_inert(name: &str, bytes: &[u8]) -> bool {
    SIGNATURES.iter().any(|signature| bytes.starts_with(signature))
        || is_text(bytes)
        || bytes.starts_with(b"\x1f\x8b") && is_packed_text(bytes)
        || name.ends_with(".pyc") && bytes.get(2..4) == Some(b"\r\n")
        || name.starts_with("TensileLibrary") && name.ends_with(".dat") && is_message_pack_map(bytes)
}

fn is_text(bytes: &[u8]) -> bool {
    let binary = |byte: &u8| *byte < b' ' && !b"\x07\x08\t\n\x0b\x0c\r\x1b".contains(byte);
    // An installer is a script with an archive at its end, so all of it must be free of zeros.
    !bytes.iter().take(4096).any(binary) && !bytes.contains(&0)
}

fn is_packed_text(bytes: &[u8]) -> bool {
    let mut plain = Vec::new();
    let read = flate2::bufread::MultiGzDecoder::new(bytes).take(LARGEST_UNPACKED).read_to_end(&mut plain);
    read.is_ok_and(|length| (length as u64) < LARGEST_UNPACKED) && is_text(&plain)
}

/// Tensile's tables, which say which kernel of the code objects beside them suits which problem.
fn is_message_pack_map(bytes: &[u8]) -> bool {
    matches!(bytes.first(), Some(0x80..=0x8f | 0xde | 0xdf))
}
