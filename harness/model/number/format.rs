//! The floating-point formats: their precision, their range and their bits.

/// How a format spells the values that are not finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The top exponent holds infinity and NaN, and overflow gives infinity.
    Ieee,
    /// The same bits, but overflow gives the largest finite value.
    IeeeSaturating,
    /// No infinity; the largest magnitude is NaN.
    Finite,
    /// No infinity and no negative zero, whose bits are the only NaN.
    FiniteUnsignedZero,
    /// No infinity and no NaN.
    OnlyNumbers,
    /// Only an exponent: no sign, no zero and no infinity. The largest code is NaN.
    PowersOfTwo,
}

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    width: u32,
    /// Bits of significand, the hidden one included.
    pub precision: u32,
    /// The exponent of the smallest normal number.
    min_exponent: i32,
    specials: Specials,
}

/// Two to the power of `exponent`, which must give a normal f64.
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Adding this rounds to an integer, and leaves it in the low bits. Unlike `round` and `as`, that takes one instruction.
pub const ROUNDER: f64 = (3_u64 << 51) as f64;

impl Format {
    pub const F64: Self = Self::new(64, 53, -1022, Specials::Ieee);
    pub const F32: Self = Self::new(32, 24, -126, Specials::Ieee);
    pub const F16: Self = Self::new(16, 11, -14, Specials::Ieee);
    pub const BF16: Self = Self::new(16, 8, -126, Specials::Ieee);
    pub const E4M3: Self = Self::new(8, 4, -6, Specials::Finite);
    pub const E5M2: Self = Self::new(8, 3, -14, Specials::IeeeSaturating);
    pub const E4M3_FNUZ: Self = Self::new(8, 4, -7, Specials::FiniteUnsignedZero);
    pub const E5M2_FNUZ: Self = Self::new(8, 3, -15, Specials::FiniteUnsignedZero);

    pub const E2M1: Self = Self::new(4, 2, 0, Specials::OnlyNumbers);
    pub const E8M0: Self = Self::new(8, 1, -127, Specials::PowersOfTwo);

    const fn new(width: u32, precision: u32, min_exponent: i32, specials: Specials) -> Self {
        Self { width, precision, min_exponent, specials }
    }

    /// The largest relative error of rounding to nearest.
    pub const fn unit_roundoff(self) -> f64 {
        power_of_two(-(self.precision as i32))
    }

    pub const fn min_normal(self) -> f64 {
        power_of_two(self.min_exponent)
    }

    pub fn max_finite(self) -> f64 {
        self.decode(self.max_finite_bits())
    }

    /// Whether overflow gives the largest finite value instead of infinity.
    pub fn saturates(self) -> bool {
        self.specials != Specials::Ieee
    }

    /// Whether `value` is finite, and so large that storing it gives infinity or saturates.
    pub fn overflows(self, value: f64) -> bool {
        let largest = self.max_finite();
        value.is_finite() && value.abs() >= largest + self.ulp(largest) / 2.0
    }

    /// The gap between the format's values at the magnitude of `value`.
    #[inline]
    pub fn ulp(self, value: f64) -> f64 {
        let binade = f64::from_bits(value.to_bits() & (0x7ff << 52));
        binade.max(self.min_normal()) * power_of_two(1 - self.precision as i32)
    }

    const fn sign_bit(self) -> u64 {
        1 << (self.width - 1)
    }

    const fn infinity_bits(self) -> u64 {
        self.sign_bit() - (1 << (self.precision - 1))
    }

    const fn max_finite_bits(self) -> u64 {
        match self.specials {
            Specials::Ieee | Specials::IeeeSaturating => self.infinity_bits() - 1,
            Specials::Finite => self.sign_bit() - 2,
            Specials::FiniteUnsignedZero | Specials::OnlyNumbers => self.sign_bit() - 1,
            Specials::PowersOfTwo => 0xfe,
        }
    }

    /// Rounds once, to nearest even. Going through f32 would round twice and miss some ties.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u64 {
        if self.width == 64 {
            return value.to_bits();
        }
        if matches!(self.specials, Specials::PowersOfTwo) {
            // Half a step carries into the exponent, so a tie goes up.
            let exponent = (value.clamp(self.min_normal(), power_of_two(127)).to_bits() + (1 << 51)) >> 52;
            return if value.is_nan() { 0xff } else { exponent - (1023 - 127) };
        }
        let unsigned_zero = matches!(self.specials, Specials::FiniteUnsignedZero);
        if value.is_nan() {
            return if unsigned_zero { self.sign_bit() } else { self.sign_bit() - 1 };
        }
        let fraction = self.precision - 1;
        let size = value.abs();
        let magnitude = if size < self.min_normal() {
            // At this magnitude an f64's last bit is the format's smallest subnormal.
            let anchor = power_of_two(self.min_exponent - fraction as i32 + 52);
            (size + anchor).to_bits() - anchor.to_bits()
        } else {
            let (bits, dropped) = (size.to_bits(), 52 - fraction);
            let rounded = (bits + (1 << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped;
            rounded - (((1022 + self.min_exponent) as u64) << fraction)
        };
        let ceiling = self.max_finite_bits() + matches!(self.specials, Specials::Ieee) as u64;
        let magnitude = if magnitude < ceiling { magnitude } else { ceiling };
        let negative = (value.to_bits() >> 63) & !(unsigned_zero && magnitude == 0) as u64;
        magnitude | (negative << (self.width - 1))
    }

    pub fn decode(self, bits: u64) -> f64 {
        if self.width == 64 {
            return f64::from_bits(bits);
        }
        let fraction = self.precision - 1;
        let magnitude = bits & (self.sign_bit() - 1);
        let size = match self.specials {
            Specials::PowersOfTwo => {
                return if bits == 0xff { f64::NAN } else { power_of_two(bits as i32 - 127) };
            }
            Specials::FiniteUnsignedZero if bits == self.sign_bit() => return f64::NAN,
            Specials::Ieee | Specials::IeeeSaturating if magnitude == self.infinity_bits() => f64::INFINITY,
            _ if magnitude > self.max_finite_bits() => return f64::NAN,
            _ if magnitude >> fraction == 0 => {
                magnitude as f64 * power_of_two(self.min_exponent - fraction as i32)
            }
            _ => f64::from_bits((magnitude << (52 - fraction)) + (((1022 + self.min_exponent) as u64) << 52)),
        };
        if bits & self.sign_bit() == 0 { size } else { -size }
    }
}
