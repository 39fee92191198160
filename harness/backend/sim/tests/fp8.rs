//! The FP8 conversion builtins against the tables of ml_dtypes.

use super::kernels::TestKernels;
use std::collections::BTreeMap;

fn rows(name: &str) -> Vec<BTreeMap<String, String>> {
    let path = crate::testing::resource("DATA").join(name);
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

fn load(target: &str) -> TestKernels {
    TestKernels::new(
        target,
        "fp8.hip",
        ["decode_fp8", "decode_bf8", "encode_fp8", "encode_bf8"].map(String::from).into(),
    )
}

fn encode(loaded: &mut TestKernels, format: usize, mut floats: Vec<u32>) -> Vec<u8> {
    let count = floats.len();
    floats.resize(count.next_multiple_of(loaded.wave), 0);
    let buffers = [floats.iter().flat_map(|bits| bits.to_le_bytes()).collect(), vec![0; floats.len()]];
    loaded.run(2 + format, floats.len() / loaded.wave, &buffers).unwrap()[..count].to_vec()
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn each_target_converts_in_its_own_encodings() {
    let (values, ties) = (rows("fp8-decode.csv"), rows("fp8-encode.csv"));
    for (target, formats) in [("gfx942", ["f8e4m3fnuz", "f8e5m2fnuz"]), ("gfx1201", ["f8e4m3", "f8e5m2"])] {
        let mut loaded = load(target);
        for (index, format) in formats.into_iter().enumerate() {
            let decoded =
                loaded.run(index, 256 / loaded.wave, &[(0..=255).collect(), vec![0; 1024]]).unwrap();
            for (byte, bytes) in decoded.as_chunks().0.iter().enumerate() {
                let (found, value) =
                    (f32::from_le_bytes(*bytes), values[byte][format].parse::<f32>().unwrap());
                assert!(
                    found.to_bits() == value.to_bits() || found.is_nan() && value.is_nan(),
                    "{format} {byte}"
                );
            }
            let ties = ties.iter().filter(|row| row["type"] == format);
            let (floats, bytes): (Vec<u32>, Vec<u8>) = ties
                .map(|row| {
                    (
                        u32::from_str_radix(&row["f32_bits"][2..], 16).unwrap(),
                        row["byte"].parse::<u8>().unwrap(),
                    )
                })
                .unzip();
            assert!(bytes.len() > 700);
            assert_eq!(encode(&mut loaded, index, floats), bytes, "{format}");
        }
    }
}

#[test]
fn a_value_out_of_range_does_not_saturate() {
    let floats = [1e6, -1e6, f32::INFINITY].map(f32::to_bits);
    for (target, format, bytes) in
        [("gfx942", 0, [0x80; 3]), ("gfx1201", 0, [0x7f, 0xff, 0x7f]), ("gfx1201", 1, [0x7c, 0xfc, 0x7c])]
    {
        assert_eq!(encode(&mut load(target), format, floats.into()), bytes, "{target}");
    }
}
