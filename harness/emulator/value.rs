//! A vector register, and the shadow that says which of its bits no one wrote.

use super::simd::{mask_of, vectorised};
use crate::model::diagnosis::Diagnosis;

/// One vector register. A wave of 32 uses the first half.
pub type Register = [u32; 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Scratch,
}

/// Where unknown bits came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Register,
    /// Arithmetic has used a register that nothing has written.
    ComputedFromRegister,
    /// The instruction `by` loaded them, from memory that was `outside` its bounds or else never written.
    /// They are `computed` once arithmetic has used them, which it never does with padding.
    Load { space: Space, address: u64, by: u32, outside: bool, computed: bool },
    /// An earlier launch stored them. Whoever runs the launches keeps a note with this number.
    Noted { note: u32, computed: bool },
}

impl Origin {
    pub fn load(space: Space, address: u64, by: u32, outside: bool) -> Self {
        Self::Load { space, address, by, outside, computed: false }
    }

    /// The origin of a result of arithmetic on these bits.
    pub fn computed(mut self) -> Self {
        match &mut self {
            Self::Load { computed, .. } | Self::Noted { computed, .. } => *computed = true,
            Self::Register | Self::ComputedFromRegister => self = Self::ComputedFromRegister,
        }
        self
    }
    /// Of two origins, the one that says more.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (_, Self::Register) => self,
            (Self::Register | Self::ComputedFromRegister, _) => other,
            _ => self,
        }
    }

    pub fn diagnosis(self) -> Diagnosis {
        match self {
            Self::Load { outside: true, .. } => Diagnosis::OutOfBounds,
            _ => Diagnosis::Unwritten,
        }
    }
}

/// A vector register, with its shadow.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Value {
    pub bits: Register,
    /// The lanes in which `unknown` is not zero.
    pub doubted: u64,
    pub origin: Origin,
    pub unknown: Register,
}

impl Value {
    pub const ZERO: Self = Self { bits: [0; 64], unknown: [0; 64], doubted: 0, origin: Origin::Register };
    /// As a float it is NaN, so it shows even when the check is off.
    pub const UNWRITTEN: Self =
        Self { bits: [u32::MAX; 64], unknown: [u32::MAX; 64], doubted: u64::MAX, ..Self::ZERO };

    /// Makes every bit known.
    #[inline(always)]
    pub fn trust(&mut self) {
        if self.doubted != 0 {
            (self.unknown, self.doubted, self.origin) = ([0; 64], 0, Origin::Register);
        }
    }

    /// Puts known bits into `lanes`.
    #[inline(always)]
    pub fn set(&mut self, bits: &Register, lanes: u64) {
        if lanes == u64::MAX {
            self.bits = *bits;
        } else {
            blend(&mut self.bits, bits, lanes, 0);
        }
        self.trust_lanes(lanes);
    }

    /// Makes every bit of `lanes` known.
    #[inline(always)]
    pub fn trust_lanes(&mut self, lanes: u64) {
        if self.doubted & lanes != 0 {
            self.clear_shadow(lanes);
        }
    }

    #[cold]
    fn clear_shadow(&mut self, lanes: u64) {
        vectorised(
            #[inline(always)]
            || blend(&mut self.unknown, &[0; 64], lanes, 0),
        );
        self.doubted &= !lanes;
        if self.doubted == 0 {
            self.origin = Origin::Register;
        }
    }

    /// Makes `bits` of `lane` unknown.
    pub fn doubt(&mut self, lane: usize, bits: u32, origin: Origin) {
        if bits != 0 {
            // One lane's padding must not hide another's load from out of bounds.
            let is_graver =
                origin.diagnosis() == Diagnosis::OutOfBounds && self.origin.diagnosis() != origin.diagnosis();
            self.origin = if self.doubted == 0 || is_graver { origin } else { self.origin.or(origin) };
            self.unknown[lane] |= bits;
            self.doubted |= 1 << lane;
        }
    }

    /// Takes `lanes` from `other`, but for the bits in `kept`.
    #[inline(never)]
    pub fn merge(&mut self, other: &Self, lanes: u64, kept: u32) {
        vectorised(
            #[inline(always)]
            || {
                blend(&mut self.bits, &other.bits, lanes, kept);
                if (self.doubted | other.doubted) & lanes != 0 {
                    blend(&mut self.unknown, &other.unknown, lanes, kept);
                    if other.doubted & lanes != 0 {
                        let is_replaced = self.doubted & !lanes == 0 && kept == 0;
                        self.origin = if is_replaced { other.origin } else { other.origin.or(self.origin) };
                    }
                    if kept == 0 {
                        self.doubted = self.doubted & !lanes | other.doubted & lanes;
                    } else {
                        self.recount();
                    }
                    if self.doubted == 0 {
                        self.origin = Origin::Register;
                    }
                }
            },
        )
    }

    /// Brings `doubted` in line with `unknown`.
    pub fn recount(&mut self) {
        self.doubted = lanes_where(&self.unknown, u32::MAX);
    }
}

/// `mask_of`, for callers that are not vectorised themselves.
#[inline(never)]
pub fn lanes_where(register: &Register, bits: u32) -> u64 {
    vectorised(
        #[inline(always)]
        || mask_of(register, bits),
    )
}

/// Takes `lanes` from `new`, but for the bits in `kept`.
#[inline(always)]
fn blend(old: &mut Register, new: &Register, lanes: u64, kept: u32) {
    let halves = old.as_chunks_mut::<32>().0.iter_mut().zip(new.as_chunks::<32>().0);
    for ((old, new), lanes) in halves.zip([lanes as u32, (lanes >> 32) as u32]) {
        if lanes == u32::MAX && kept == 0 {
            *old = *new;
        } else if lanes != 0 {
            for lane in 0..32 {
                let taken = if lanes & 1 << lane != 0 { !kept } else { 0 };
                old[lane] = old[lane] & !taken | new[lane] & taken;
            }
        }
    }
}

/// The lanes of a mask, from the lowest.
#[inline(always)]
pub fn each_lane(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
