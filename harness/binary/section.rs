//! A run of bundles, as in a `.hip_fatbin` section: one for each translation unit, with zeros between.

use super::FormatError;
use super::bundle::{self, Header};
use super::compressed::{self, Compressed};
use super::contents::Contents;

/// Whether `bytes` start as a bundle does, even one that is cut off inside its first word.
pub fn starts_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(compressed::MAGIC)
        || bytes.starts_with(bundle::MAGIC)
        || bytes.len() >= 4 && bundle::MAGIC.starts_with(bytes)
}

/// Adds every bundle in `bytes` to `contents`. Of a plain bundle only the header is touched.
pub fn read(bytes: &[u8], contents: &mut Contents) -> Result<(), FormatError> {
    let mut offset = 0;
    for number in 1.. {
        let Some(padding) = bytes[offset..].iter().position(|byte| *byte != 0) else { break };
        offset += padding;
        match first(&bytes[offset..]).map_err(|error| error.within(format_args!("bundle {number}")))? {
            Some((header, length)) => {
                contents.bundles.push(header.bundle());
                offset += length as usize;
            }
            None if bytes[offset..].starts_with(compressed::MAGIC) => {
                contents.mark_newer_bundle(format_args!(
                    "bundle {number} is compressed in an unknown format, of a newer version or method"
                ));
                break;
            }
            None => {
                contents
                    .mark_unchecked(format!("the device code at offset {offset} is in an unknown format"));
                break;
            }
        }
    }
    Ok(())
}

/// The header and length of the bundle that `bytes` start with, or `None` for an unknown format.
fn first(bytes: &[u8]) -> Result<Option<(Header, u64)>, FormatError> {
    if bytes.starts_with(compressed::MAGIC) {
        Compressed::parse(bytes)?.map(|packed| packed.unpack(&mut std::io::sink())).transpose()
    } else if starts_bundle(bytes) {
        let header = Header::read(bytes, bytes.len() as u64)?;
        let length = header.end();
        Ok(Some((header, length)))
    } else {
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::samples::{Packing, bundle, pack, packings};
    use proptest::prelude::*;

    fn targets(bytes: &[u8]) -> Result<Vec<Vec<String>>, Box<dyn std::error::Error>> {
        let mut contents = Contents::default();
        read(bytes, &mut contents)?;
        if let Some(reason) = contents.unchecked {
            return Err(reason.into());
        }
        Ok(contents.bundles.iter().map(|one| one.targets.iter().map(|id| id.to_string()).collect()).collect())
    }

    fn sample(packing: Packing) -> Vec<u8> {
        pack(&bundle(&[("gfx1030", b"first code"), ("gfx90a:xnack-", b"second code")]), packing)
    }

    #[test]
    fn every_cut_of_every_packing_is_noticed() {
        for packing in packings() {
            let whole = sample(packing);
            assert_eq!(targets(&whole).unwrap(), [["gfx1030", "gfx90a:xnack-"]], "{packing:?}");
            for length in 1..whole.len() {
                assert!(targets(&whole[..length]).is_err(), "{packing:?} cut to {length} of {}", whole.len());
            }
        }
    }

    #[test]
    fn sizes_that_lie_are_named() {
        let zstd = |version| Some((version, 1));
        for (packing, offset, value, cause) in [
            (None, 24, &u64::MAX.to_le_bytes()[..], "claims 18446744073709551615 entries"),
            (None, 48, &(1u64 << 40).to_le_bytes(), "bytes in an entry's id"),
            (None, 40, &u64::MAX.to_le_bytes(), "the entry host-"),
            (zstd(3), 16, &(1u64 << 60).to_le_bytes(), "claims 1152921504606846976 bytes and holds"),
            (zstd(3), 8, &u64::MAX.to_le_bytes(), "a compressed bundle needs"),
            (zstd(2), 8, &3u32.to_le_bytes(), "header needs 24 bytes"),
            (Some((1, 0)), 8, &u32::MAX.to_le_bytes(), "claims 4294967295 bytes"),
            (zstd(2), 4, &[9, 0], "unknown format"),
        ] {
            let mut bytes = sample(packing);
            bytes[offset..][..value.len()].copy_from_slice(value);
            let message = targets(&bytes).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn a_total_size_cannot_swallow_the_next_bundle() {
        let mut bytes = sample(Some((2, 1))).repeat(2);
        let total = bytes.len() as u32;
        bytes[8..12].copy_from_slice(&total.to_le_bytes());
        assert!(targets(&bytes).unwrap_err().to_string().contains("longer than its stream"));
    }

    #[test]
    fn an_empty_entry_is_no_code() {
        assert_eq!(targets(&bundle(&[("gfx1030", b""), ("gfx90a", b"code")])).unwrap(), [["gfx90a"]]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        /// The code holds both magic words, which must not be taken for the start of a bundle.
        #[test]
        fn reads_back_any_run_of_bundles(run in prop::collection::vec((
            prop::sample::subsequence(vec!["gfx10-3-generic", "gfx1101", "gfx90a:xnack-", "gfx90a:xnack+"], 0..=4),
            prop::sample::select(packings()),
            prop::collection::vec(any::<u8>(), 0..40),
            0..70usize,
        ), 1..5)) {
            let mut bytes = Vec::new();
            for (names, packing, noise, padding) in &run {
                let code = [bundle::MAGIC, compressed::MAGIC, noise].concat();
                let entries: Vec<(&str, &[u8])> = names.iter().map(|name| (*name, &code[..])).collect();
                bytes.extend(pack(&bundle(&entries), *packing));
                bytes.extend(vec![0; *padding]);
            }
            let expected: Vec<&Vec<&str>> = run.iter().map(|(names, ..)| names).collect();
            prop_assert_eq!(format!("{:?}", targets(&bytes).unwrap()), format!("{expected:?}"));
        }

        #[test]
        fn a_corrupted_bundle_gives_an_error_or_no_more_targets_than_it_had(
            packing in prop::sample::select(packings()),
            changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
        ) {
            let mut bytes = sample(packing);
            for (place, byte) in changes {
                *place.get_mut(&mut bytes) = byte;
            }
            prop_assert!(targets(&bytes).map_or(true, |found| found.concat().len() <= 2));
            prop_assert!(crate::binary::code_objects(&bytes).map_or(true, |found| found.len() <= 2));
        }
    }
}
