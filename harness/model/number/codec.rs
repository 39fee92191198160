//! Converts between f64 and the little-endian bytes of every element type.

use super::{DType, Format};
use crate::support::simd::vectorised;
use std::sync::OnceLock;

impl DType {
    /// `None` for an integer type.
    pub fn format(self) -> Option<Format> {
        Some(match self {
            Self::F64 => Format::F64,
            Self::F32 => Format::F32,
            Self::F16 => Format::F16,
            Self::Bf16 => Format::BF16,
            Self::F8E4M3 => Format::E4M3,
            Self::F8E5M2 => Format::E5M2,
            Self::F8E4M3Fnuz => Format::E4M3_FNUZ,
            Self::F8E5M2Fnuz => Format::E5M2_FNUZ,
            Self::E8M0 => Format::E8M0,
            Self::F4E2M1 => Format::E2M1,
            _ => return None,
        })
    }

    /// The least and the greatest finite value.
    pub fn range(self) -> (f64, f64) {
        match self.format() {
            Some(format) if self == Self::E8M0 => (format.min_normal(), format.max_finite()),
            Some(format) => (-format.max_finite(), format.max_finite()),
            None => (self.round(f64::MIN), self.round(f64::MAX)),
        }
    }

    /// Writes the nearest value, ties to even, to the start of `bytes`.
    ///
    /// FP8 and integer types saturate, infinities included. An integer type takes NaN as zero.
    pub fn encode(self, value: f64, bytes: &mut [u8]) {
        self.encode_all(&[value], &mut bytes[..self.size()]);
    }

    /// Reads the element at the start of `bytes`. A 64-bit integer beyond 2⁵³ is rounded.
    pub fn decode(self, bytes: &[u8]) -> f64 {
        let mut value = [0.0];
        self.decode_all(&bytes[..self.size()], &mut value);
        value[0]
    }

    /// The value that `encode` stores for `value`.
    pub fn round(self, value: f64) -> f64 {
        let mut bytes = [0; 8];
        self.encode(value, &mut bytes);
        self.decode(&bytes)
    }

    /// `encode` for adjacent elements.
    pub fn encode_all(self, values: &[f64], bytes: &mut [u8]) {
        debug_assert_eq!(values.len() * self.size(), bytes.len());
        let whole = f64::round_ties_even;
        match self {
            Self::F64 => store(values, bytes, f64::to_le_bytes),
            Self::F32 => store(values, bytes, |v| (v as f32).to_le_bytes()),
            Self::F16 => store(values, bytes, |v| (Format::F16.encode(v) as u16).to_le_bytes()),
            Self::Bf16 => store(values, bytes, |v| (Format::BF16.encode(v) as u16).to_le_bytes()),
            Self::F8E4M3 => store(values, bytes, |v| [Format::E4M3.encode(v) as u8]),
            Self::F8E5M2 => store(values, bytes, |v| [Format::E5M2.encode(v) as u8]),
            Self::F8E4M3Fnuz => store(values, bytes, |v| [Format::E4M3_FNUZ.encode(v) as u8]),
            Self::F8E5M2Fnuz => store(values, bytes, |v| [Format::E5M2_FNUZ.encode(v) as u8]),
            Self::E8M0 => store(values, bytes, |v| [Format::E8M0.encode(v) as u8]),
            Self::F4E2M1 => store(values, bytes, |v| [Format::E2M1.encode(v) as u8]),
            Self::Bool => store(values, bytes, |v| [(whole(v) as u8).min(1)]),
            Self::I4 => store(values, bytes, |v| (whole(v) as i8).clamp(-8, 7).to_le_bytes()),
            Self::U4 => store(values, bytes, |v| [(whole(v) as u8).min(15)]),
            Self::I8 => store(values, bytes, |v| (whole(v) as i8).to_le_bytes()),
            Self::U8 => store(values, bytes, |v| (whole(v) as u8).to_le_bytes()),
            Self::I16 => store(values, bytes, |v| (whole(v) as i16).to_le_bytes()),
            Self::U16 => store(values, bytes, |v| (whole(v) as u16).to_le_bytes()),
            Self::I32 => store(values, bytes, |v| (whole(v) as i32).to_le_bytes()),
            Self::U32 => store(values, bytes, |v| (whole(v) as u32).to_le_bytes()),
            Self::I64 => store(values, bytes, |v| (whole(v) as i64).to_le_bytes()),
            Self::U64 => store(values, bytes, |v| (whole(v) as u64).to_le_bytes()),
        }
    }

    /// `decode` for adjacent elements.
    pub fn decode_all(self, bytes: &[u8], values: &mut [f64]) {
        debug_assert_eq!(values.len() * self.size(), bytes.len());
        match self {
            Self::F64 => load(bytes, values, f64::from_le_bytes),
            Self::F32 => load(bytes, values, |b| f32::from_le_bytes(b).into()),
            Self::F16 => {
                let table = self.table();
                load(bytes, values, |b| table[u16::from_le_bytes(b) as usize].into());
            }
            Self::Bf16 => load(bytes, values, |[low, high]| f32::from_le_bytes([0, 0, low, high]).into()),
            Self::F8E4M3 | Self::F8E5M2 | Self::F8E4M3Fnuz | Self::F8E5M2Fnuz | Self::E8M0 | Self::F4E2M1 => {
                let table = self.table();
                load(bytes, values, |[byte]| table[byte as usize].into());
            }
            Self::I8 | Self::I4 => load(bytes, values, |b| i8::from_le_bytes(b).into()),
            Self::U8 | Self::U4 | Self::Bool => load(bytes, values, |b| u8::from_le_bytes(b).into()),
            Self::I16 => load(bytes, values, |b| i16::from_le_bytes(b).into()),
            Self::U16 => load(bytes, values, |b| u16::from_le_bytes(b).into()),
            Self::I32 => load(bytes, values, |b| i32::from_le_bytes(b).into()),
            Self::U32 => load(bytes, values, |b| u32::from_le_bytes(b).into()),
            Self::I64 => load(bytes, values, |b| i64::from_le_bytes(b) as f64),
            Self::U64 => load(bytes, values, |b| u64::from_le_bytes(b) as f64),
        }
    }

    /// Every value of a narrow floating-point type, indexed by its bits.
    fn table(self) -> &'static [f32] {
        static TABLES: [OnceLock<Vec<f32>>; DType::ALL.len()] = [const { OnceLock::new() }; DType::ALL.len()];
        TABLES[self as usize].get_or_init(|| {
            let all =
                |format: Format| (0..1 << (8 * self.size())).map(move |bits| format.decode(bits) as f32);
            self.format().into_iter().flat_map(all).collect()
        })
    }
}

fn store<const N: usize>(values: &[f64], bytes: &mut [u8], encode: impl Fn(f64) -> [u8; N]) {
    vectorised(
        #[inline(always)]
        || {
            for (element, value) in bytes.as_chunks_mut().0.iter_mut().zip(values) {
                *element = encode(*value);
            }
        },
    );
}

fn load<const N: usize>(bytes: &[u8], values: &mut [f64], decode: impl Fn([u8; N]) -> f64) {
    vectorised(
        #[inline(always)]
        || {
            for (value, element) in values.iter_mut().zip(bytes.as_chunks().0) {
                *value = decode(*element);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;
    use proptest::prelude::*;

    fn bits(dtype: DType, value: f64) -> u64 {
        let mut bytes = [0; 8];
        dtype.encode(value, &mut bytes);
        u64::from_le_bytes(bytes)
    }

    fn same(a: f64, b: f64) -> bool {
        a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
    }

    #[test]
    #[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
    fn fp8_decodes_as_ml_dtypes_does() {
        let mut table = csv::Reader::from_path(testing::resource("DATA").join("fp8-decode.csv")).unwrap();
        let types: Vec<DType> = table.headers().unwrap().iter().filter_map(DType::from_name).collect();
        let mut checked = 0;
        for row in table.records().map(Result::unwrap) {
            for (dtype, expected) in types.iter().zip(row.iter().skip(1)) {
                let value = dtype.decode(&[row[0].parse().unwrap()]);
                assert!(same(value, expected.parse().unwrap()), "{dtype} {}: {value}", &row[0]);
                checked += 1;
            }
        }
        assert_eq!(checked, 4 * 256);
    }

    #[test]
    #[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
    fn fp8_encodes_as_ml_dtypes_does() {
        let mut table = csv::Reader::from_path(testing::resource("DATA").join("fp8-encode.csv")).unwrap();
        let mut types = std::collections::BTreeSet::new();
        for row in table.records().map(Result::unwrap) {
            let dtype = DType::from_name(&row[0]).unwrap();
            let value = f32::from_bits(u32::from_str_radix(&row[1][2..], 16).unwrap());
            assert_eq!(bits(dtype, value.into()), row[2].parse::<u64>().unwrap(), "{dtype} {value:e}");
            types.insert(dtype);
        }
        assert_eq!(types.len(), 4);
    }

    #[test]
    fn every_16_bit_value_matches_the_half_crate() {
        for pattern in 0..=u16::MAX {
            let f16 = half::f16::from_bits(pattern).to_f64();
            let bf16 = half::bf16::from_bits(pattern).to_f64();
            for (dtype, value) in [(DType::F16, f16), (DType::Bf16, bf16)] {
                assert!(same(dtype.decode(&pattern.to_le_bytes()), value), "{dtype} {pattern:#x}");
                assert!(value.is_nan() || bits(dtype, value) == u64::from(pattern), "{dtype} {pattern:#x}");
            }
        }
    }

    #[test]
    fn a_value_just_past_a_tie_rounds_away_from_it() {
        // Rounding through f32 would land on the tie, and then on the even neighbour below.
        for dtype in DType::ALL
            .into_iter()
            .filter(|dtype| dtype.is_float() && dtype.size() < 4 && *dtype != DType::E8M0)
        {
            let ulp = dtype.format().unwrap().ulp(1.0);
            assert_eq!(dtype.round(1.0 + ulp / 2.0), 1.0, "{dtype}");
            assert_eq!(dtype.round(1.0 + ulp / 2.0 + 1e-12), 1.0 + ulp, "{dtype}");
        }
    }

    #[test]
    fn overflow_saturates_except_in_ieee_types() {
        for (dtype, value, stored) in [
            (DType::F16, 65519.9, 65504.0),
            (DType::F16, 65520.0, f64::INFINITY),
            (DType::Bf16, -1e39, f64::NEG_INFINITY),
            (DType::F8E4M3, 1e9, 448.0),
            (DType::F8E5M2, f64::INFINITY, 57344.0),
            (DType::F8E4M3Fnuz, -1e9, -240.0),
            (DType::F8E5M2Fnuz, 1e9, 57344.0),
            (DType::F8E4M3Fnuz, -1e-9, 0.0),
            (DType::I8, -200.0, -128.0),
            (DType::U8, 2.5, 2.0),
            (DType::I32, f64::NAN, 0.0),
        ] {
            assert!(same(dtype.round(value), stored), "{dtype} {value}");
        }
        let has_nan = |dtype: DType| dtype.is_float() && !dtype.is_tiny();
        assert!(DType::ALL.into_iter().all(|dtype| dtype.round(f64::NAN).is_nan() == has_nan(dtype)));
    }

    /// The values are those of the OCP Microscaling Formats specification.
    #[test]
    fn the_microscaling_types_have_their_specified_values() {
        let sizes = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];
        let four_bits = (0..16)
            .map(|code| (DType::F4E2M1, code, sizes[code as usize % 8] * if code < 8 { 1.0 } else { -1.0 }));
        let scales = (0..255).map(|code| (DType::E8M0, code, 2_f64.powi(i32::from(code) - 127)));
        for (dtype, code, value) in four_bits.chain(scales).chain([(DType::E8M0, 255, f64::NAN)]) {
            assert!(
                same(dtype.decode(&[code]), value) && bits(dtype, value) == u64::from(code),
                "{dtype} {code}"
            );
        }
        assert_eq!(
            [0.25, 0.75, 2.5, 5.0, 99.0].map(|value| DType::F4E2M1.round(value)),
            [0.0, 1.0, 2.0, 4.0, 6.0]
        );
        assert_eq!([1.49, 1.5, -1.0].map(|value| DType::E8M0.round(value)), [1.0, 2.0, 2_f64.powi(-127)]);
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn the_general_encoder_agrees_with_the_cpu(fraction in -2.0..2.0_f64, exponent in -155..130) {
            let value = fraction * 2_f64.powi(exponent);
            prop_assert_eq!(Format::F32.encode(value), u64::from((value as f32).to_bits()));
        }
    }
}
