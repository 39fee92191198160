//! Tells a file's format, and hands the file to the reader for it.

use super::bundle::Bundle;
use super::{Contents, FormatError};
use super::{elf, inert, offloading, section};
use object::read::archive::ArchiveFile;

impl Contents {
    /// Reads a file called `name`.
    pub fn of(name: &str, bytes: &[u8]) -> Result<Self, FormatError> {
        let mut contents = Self::default();
        if bytes.starts_with(b"!<arch>\n") {
            contents.read_archive(bytes)?;
        } else {
            contents.read(name, bytes)?;
        }
        // Tensile also wraps each code object in a compressed bundle of its own, named for the target.
        if let [Bundle { targets, others, member: None }] = &contents.bundles[..]
            && let (Some(target), 1, true) = (targets.first(), targets.len(), others.is_empty())
            && section::starts_bundle(bytes)
            && name.contains(&target.processor)
        {
            contents.loose.push(target.clone());
            contents.bundles.clear();
        }
        Ok(contents)
    }

    fn read(&mut self, name: &str, bytes: &[u8]) -> Result<(), FormatError> {
        let ends = |suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
        let named_device_code = ends(&[".co", ".hsaco", ".cubin", ".hipfb"]);
        let named_binary = named_device_code || ends(&[".so", ".o", ".a"]) || name.contains(".so.");
        if bytes.starts_with(elf::MAGIC) {
            elf::read(bytes, self)?;
        } else if section::starts_bundle(bytes) {
            section::read(bytes, self)?;
        } else if bytes.starts_with(offloading::MAGIC) {
            offloading::read(bytes, None, self)?;
        } else if named_binary && bytes.len() < elf::MAGIC.len() {
            return Err(FormatError::TooShort(bytes.len()));
        } else if bytes.starts_with(b"!<thin>\n") {
            self.mark_unchecked("it is a thin archive, whose members are external");
        } else if bytes.starts_with(b"BC\xc0\xde") {
            self.mark_unchecked("it is LLVM bitcode");
        } else if is_text_bundle(bytes) {
            self.mark_unchecked("it is an offload bundle of assembly or source text");
        } else if bytes.starts_with(b"KPAK") {
            self.mark_unchecked("it is a kpack archive");
        } else if named_device_code
            || !inert::is_inert(name, bytes)
            || named_binary && !is_linker_script(bytes)
        {
            self.mark_unchecked("it is in an unknown format");
        }
        Ok(())
    }

    fn read_archive(&mut self, bytes: &[u8]) -> Result<(), FormatError> {
        for member in ArchiveFile::parse(bytes).map_err(FormatError::Archive)?.members() {
            let member = member.map_err(FormatError::Archive)?;
            let name = member.name().escape_ascii().to_string();
            let mut inner = Self::default();
            inner
                .read(&name, member.data(bytes).map_err(FormatError::Archive)?)
                .map_err(|error| error.within(&name))?;
            let named = |bundle| Bundle { member: Some(name.clone()), ..bundle };
            self.bundles.extend(inner.bundles.into_iter().map(named));
            self.loose.extend(inner.loose);
            self.has_newer_bundle |= inner.has_newer_bundle;
            if let Some(reason) = inner.unchecked {
                self.mark_unchecked(format_args!("{name}: {reason}"));
            }
        }
        Ok(())
    }
}

/// Clang bundles text with a comment line before each target's part, and starts the file with a line feed.
fn is_text_bundle(bytes: &[u8]) -> bool {
    let marker = ["\n//", "\n#", "\n;"].iter().find_map(|comment| bytes.strip_prefix(comment.as_bytes()));
    marker.is_some_and(|marker| marker.starts_with(b" __CLANG_OFFLOAD_BUNDLE____START__ "))
}

/// Whether a text file that is named like a library is a linker script or a gdb helper. Otherwise it may be a
/// placeholder, as Git LFS leaves.
fn is_linker_script(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(&text[..text.len().min(4096)]);
    ["INPUT", "GROUP", "gdb"].iter().any(|word| text.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::samples::{bundle, pack};
    use crate::model::chip::TargetId;

    #[test]
    fn only_known_formats_count_as_free_of_gpu_code() {
        for (name, bytes, checked) in [
            ("rocblas.h", &b"#pragma once\n"[..], true),
            ("__init__.py", b"", true),
            ("logo.png", b"\x89PNG\r\n\x1a\n\0\0", true),
            ("libc.so", b"GROUP ( libc.so.6 )\n", true),
            ("TensileLibrary_gfx90a.dat", b"\x82\xa9solutions\0", true),
            ("kernels.dat", b"\x82\xa9solutions\0", false),
            ("libfoo.so.1", b"version 1\noid sha256:4d7a\n", false),
            ("libfoo.a", b"version 1\noid sha256:4d7a\n", false),
            ("libm.a", b"GROUP ( libm-2.36.a libmvec.a )\n", true),
            ("gemm.s", b"\n# __CLANG_OFFLOAD_BUNDLE____START__ hip-amdgcn-amd-amdhsa--gfx1030\n", false),
            ("gemm.hsaco", b"not a code object\n", false),
            ("rocblas.dll", b"MZ\x90\0", false),
            ("ocml.bc", b"BC\xc0\xde", false),
            ("libthin.a", b"!<thin>\n", false),
        ] {
            assert_eq!(Contents::of(name, bytes).unwrap().unchecked.is_none(), checked, "{name}");
        }
    }

    #[test]
    fn an_empty_static_library_is_truncated() {
        assert!(Contents::of("libfoo.a", b"").unwrap_err().to_string().contains("truncated"));
        assert_eq!(Contents::of("libfoo.a", b"!<arch>\n").unwrap(), Contents::default());
    }

    #[test]
    fn a_bundle_of_one_target_is_loose_only_when_named_for_it() {
        let bytes = pack(&bundle(&[("gfx942", b"code")]), Some((3, 1)));
        assert_eq!(
            Contents::of("TensileLibrary_gfx942.co", &bytes).unwrap().loose,
            [TargetId::bare("gfx942")]
        );
        assert_eq!(Contents::of("softmax.co", &bytes).unwrap().bundles.len(), 1);
    }
}
