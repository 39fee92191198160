//! Conversions between f16 and f32, written without branches so that they vectorise.

use super::Rounding;

/// Keeps a NaN's payload, and whether it signals.
#[inline(always)]
pub fn widen(bits: u32) -> f32 {
    let size = (bits & 0x7fff) << 13;
    let size = if size >= 0x7c00 << 13 {
        size | 0x7f80_0000
    } else if size >= 0x0400 << 13 {
        size + (112 << 23)
    } else {
        ((bits & 0x3ff) as i32 as f32 / 16_777_216.0).to_bits()
    };
    f32::from_bits(size | (bits & 0x8000) << 16)
}

/// Rounds to nearest even.
#[inline(always)]
pub fn narrow(value: f32) -> u32 {
    let size = value.abs().to_bits();
    let size = if size > 0x7f80_0000 {
        0x7e00 | size >> 13 & 0x3ff
    } else if size < 113 << 23 {
        // Beside one half, an f32's last bit is the smallest f16.
        (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits())
    } else {
        ((size.wrapping_sub(112 << 23).wrapping_add(0xfff + (size >> 13 & 1))) >> 13).min(0x7c00)
    };
    size | value.to_bits() >> 16 & 0x8000
}

pub fn narrow_towards(value: f32, rounding: Rounding) -> u32 {
    let nearest = narrow(value);
    let error = value.abs() - widen(nearest).abs();
    match rounding.grows(value.is_sign_negative()) {
        Some(true) if error > 0.0 => nearest + 1,
        Some(false) if error < 0.0 => nearest - 1,
        _ => nearest,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ::half::f16;

    #[test]
    fn agrees_with_another_library_at_every_value_and_tie() {
        for bits in (0..=u16::MAX).filter(|bits| !f16::from_bits(*bits).is_nan()) {
            let value = widen(bits.into());
            assert_eq!(value.to_bits(), f16::from_bits(bits).to_f32().to_bits());
            let tie = (value + widen(u32::from(bits) + 1)) / 2.0;
            for near in [value, tie, tie.next_up(), tie.next_down(), 65520.0] {
                assert!(near.is_nan() || narrow(near) == u32::from(f16::from_f32(near).to_bits()), "{near}");
            }
        }
    }

    #[test]
    fn rounds_in_each_direction() {
        let modes = [Rounding::Up, Rounding::Down, Rounding::ToZero];
        assert_eq!(modes.map(|mode| narrow_towards(-1.0001, mode)), [0xbc00, 0xbc01, 0xbc00]);
        assert_eq!(modes.map(|mode| narrow_towards(1e6, mode)), [0x7c00, 0x7bff, 0x7bff]);
    }
}
