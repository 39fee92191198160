//! Bundles and objects written from their formats' descriptions, for tests that have no compiler and for
//! the forms that no installed compiler writes.

use std::io::Write;

/// The version and method of a compressed bundle, or `None` for a plain one.
pub type Packing = Option<(u16, u16)>;

pub fn packings() -> Vec<Packing> {
    (1..=3).flat_map(|version| [Some((version, 0)), Some((version, 1))]).chain([None]).collect()
}

/// A plain bundle with an empty host entry, and code for each target.
pub fn bundle(targets: &[(&str, &[u8])]) -> Vec<u8> {
    let mut entries = vec![("host-x86_64-unknown-linux-gnu-".to_owned(), &[][..])];
    entries
        .extend(targets.iter().map(|(target, code)| (format!("hipv4-amdgcn-amd-amdhsa--{target}"), *code)));
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(entries.len() as u64).to_le_bytes()].concat();
    let mut offset = bytes.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, code) in &entries {
        bytes.extend([offset, code.len(), id.len()].iter().flat_map(|field| (*field as u64).to_le_bytes()));
        bytes.extend(id.as_bytes());
        offset += code.len();
    }
    bytes.extend(entries.iter().flat_map(|(_, code)| *code));
    bytes
}

pub fn pack(plain: &[u8], packing: Packing) -> Vec<u8> {
    let Some((version, method)) = packing else { return plain.to_vec() };
    let stream = if method == 0 {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    } else {
        zstd::bulk::compress(plain, 1).unwrap()
    };
    let sizes = match version {
        1 => (plain.len() as u32).to_le_bytes().to_vec(),
        2 => [24 + stream.len(), plain.len()].map(|size| (size as u32).to_le_bytes()).concat(),
        _ => [32 + stream.len(), plain.len()].map(|size| (size as u64).to_le_bytes()).concat(),
    };
    [&b"CCOB"[..], &version.to_le_bytes(), &method.to_le_bytes(), &sizes, &[0xaa; 8], &stream].concat()
}

/// An x86-64 ELF object with these sections.
pub fn host_object(sections: &[(&str, &[u8])]) -> Vec<u8> {
    const HEADER: usize = 64;
    let names: String = sections.iter().map(|(name, _)| format!("\0{name}")).chain(["\0".into()]).collect();
    let (mut body, mut headers) = (Vec::new(), vec![0; HEADER]);
    let mut section = |name: usize, kind: u64, data: &[u8]| {
        let fields =
            [kind << 32 | name as u64, 0, 0, (HEADER + body.len()) as u64, data.len() as u64, 0, 1, 0];
        headers.extend(fields.map(u64::to_le_bytes).concat());
        body.extend_from_slice(data);
    };
    section(0, object::elf::SHT_STRTAB.0.into(), names.as_bytes());
    let mut name_offset = 1;
    for (name, data) in sections {
        section(name_offset, object::elf::SHT_PROGBITS.0.into(), data);
        name_offset += name.len() + 1;
    }
    let mut header = [0; HEADER];
    header[..21].copy_from_slice(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x01\0\x3e\0\x01");
    header[40..48].copy_from_slice(&((HEADER + body.len()) as u64).to_le_bytes());
    // The size of a section's header, how many there are, and which holds the names.
    header[58..]
        .copy_from_slice(&[HEADER as u16, sections.len() as u16 + 2, 1].map(u16::to_le_bytes).concat());
    [&header[..], &body, &headers].concat()
}
