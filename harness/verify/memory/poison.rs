//! Poison: the values that fill memory which a kernel must not read, so that such a read spoils its result.

use crate::model::number::DType;

/// A case runs under several kinds, since each kind misses some bugs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Poison {
    /// A signalling NaN, which spreads through arithmetic and is changed by it. Integers get an odd pattern.
    Nan,
    /// A value near the type's largest, which `fmaxf` and comparisons do not ignore as they do NaN.
    Large,
    /// The same for `fminf`, which ignores both of the others.
    Low,
}

/// Which of a buffer's memory is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Elements,
    /// The guard zones, and the gaps between elements.
    Outside,
}

/// Buffers that get poisons of their own. A tag must fit in the six bits of a bf16 NaN's payload.
const DISTINCT: usize = 30;
const TAG_BITS: u32 = 6;

/// Differs between buffers, so that a copy from one guard zone to another shows.
fn tag(buffer: usize, zone: Zone) -> u64 {
    (1 + 2 * (buffer % DISTINCT)) as u64 + zone as u64
}

impl Poison {
    /// One element's bytes, for the buffer at this index of `Problem::buffers`.
    pub fn element(self, dtype: DType, buffer: usize, zone: Zone) -> Vec<u8> {
        let tag = tag(buffer, zone);
        let bits = match (self, dtype.format()) {
            // Every code of these is a value, so they can only differ from each other.
            (Self::Nan, _) if dtype.is_packed() => 1 + tag % 5,
            (Self::Large, _) if dtype.is_packed() => 7 + 8 * u64::from(dtype == DType::U4),
            (Self::Low, _) if dtype.is_packed() => return lowest(dtype),
            (Self::Low, _) if dtype == DType::E8M0 => 0,
            (Self::Nan, None) => 0xa5a5_a5a5_a5a5_a5c0 + tag,
            (Self::Large, None) => (u64::MAX >> (65 - 8 * dtype.size())) - tag,
            (Self::Nan, Some(format)) if dtype.size() == 1 => format.encode(f64::NAN),
            (Self::Nan, Some(format)) => {
                format.encode(f64::INFINITY) | tag << (format.precision - 2 - TAG_BITS)
            }
            (Self::Large, Some(format)) => format.encode(format.max_finite()) - tag % 16,
            (Self::Low, None) if dtype.range().0 == 0.0 => 0,
            (Self::Low, None) => (1 << (8 * dtype.size() - 1)) + tag,
            (Self::Low, Some(format)) => format.encode(-format.max_finite()) - tag % 16,
        };
        bits.to_le_bytes()[..dtype.size()].to_vec()
    }

    /// The buffer and zone whose NaN this element came from. Most hardware keeps a NaN's payload.
    pub fn traced(dtype: DType, element: &[u8]) -> Option<(usize, Zone)> {
        let format = dtype.format().filter(|_| dtype.size() > 1 && dtype.decode(element).is_nan())?;
        let bits = element.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
        let payload = bits % (1 << (format.precision - 2));
        let sources = (0..DISTINCT).flat_map(|buffer| [(buffer, Zone::Elements), (buffer, Zone::Outside)]);
        { sources }.find(|(buffer, zone)| payload == tag(*buffer, *zone) << (format.precision - 2 - TAG_BITS))
    }
}

fn lowest(dtype: DType) -> Vec<u8> {
    let mut element = vec![0; dtype.size()];
    dtype.encode(dtype.range().0, &mut element);
    element
}

/// Fills `bytes` with copies of `element`.
pub(super) fn spread(element: &[u8], bytes: &mut [u8]) {
    let mut filled = element.len().min(bytes.len());
    bytes[..filled].copy_from_slice(&element[..filled]);
    while filled < bytes.len() {
        let count = filled.min(bytes.len() - filled);
        bytes.copy_within(..count, filled);
        filled += count;
    }
}

/// Whether `bytes` still holds only copies of `element`.
pub(super) fn intact(element: &[u8], bytes: &[u8]) -> bool {
    let size = element.len();
    bytes.is_empty() || (bytes.starts_with(element) && bytes[size..] == bytes[..bytes.len() - size])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_poisons_never_agree() {
        for dtype in DType::ALL {
            for buffer in 0..2 * DISTINCT {
                let value = |poison: Poison| dtype.decode(&poison.element(dtype, buffer, Zone::Elements));
                assert_eq!(value(Poison::Nan).is_nan(), dtype.is_float() && !dtype.is_tiny(), "{dtype}");
                assert!(
                    value(Poison::Large).is_finite() && value(Poison::Large) >= dtype.range().1.min(64.0),
                    "{dtype}"
                );
                assert_ne!(value(Poison::Nan), value(Poison::Large), "{dtype}");
                let low = value(Poison::Low);
                assert!(low.is_finite() && low <= dtype.range().0.max(-64.0), "{dtype}");
            }
        }
    }

    #[test]
    fn a_nan_is_traced_through_arithmetic_and_widening() {
        let poison = Poison::Nan.element(DType::F32, 3, Zone::Outside);
        let sum = std::hint::black_box(f32::from_le_bytes(poison[..].try_into().unwrap())) + 1.0;
        assert_ne!(sum.to_le_bytes()[..], poison);
        assert_eq!(Poison::traced(DType::F32, &sum.to_le_bytes()), Some((3, Zone::Outside)));
        assert_eq!(Poison::traced(DType::F64, &f64::from(sum).to_le_bytes()), Some((3, Zone::Outside)));
        for computed in [0x7fc0_0000_u32, 0xffc0_0000, 0x7fff_ffff] {
            assert_eq!(Poison::traced(DType::F32, &computed.to_le_bytes()), None);
        }
    }
}
