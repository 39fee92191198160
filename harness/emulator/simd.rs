//! Use of the host's vector instructions.

pub use crate::support::simd::vectorised;

/// The lanes that have any of `bits` set. The compiler does not find this instruction by itself.
#[inline(always)]
pub fn mask_of(lanes: &[u32; 64], bits: u32) -> u64 {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if let Some(simd) = pulp::x86::V4::try_new() {
        let mut mask = 0;
        for (index, words) in lanes.as_chunks::<16>().0.iter().enumerate() {
            let found = simd.avx512f._mm512_test_epi32_mask(pulp::cast(*words), pulp::cast([bits; 16]));
            mask |= u64::from(found) << (16 * index);
        }
        return mask;
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        let mut empty = 0;
        for (index, words) in lanes.as_chunks::<8>().0.iter().enumerate() {
            let kept = simd.avx2._mm256_and_si256(pulp::cast(*words), pulp::cast([bits; 8]));
            let is_zero = simd.avx2._mm256_cmpeq_epi32(kept, pulp::cast([0u32; 8]));
            empty |= (simd.avx._mm256_movemask_ps(pulp::cast(is_zero)) as u64) << (8 * index);
        }
        return !empty;
    }
    lanes.iter().rfold(0, |mask, word| mask << 1 | u64::from(word & bits != 0))
}
