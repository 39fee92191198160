//! Use of the host's vector instructions.

/// Runs `work` as compiled for AVX-512, or for AVX2 and FMA, if the host has them. Only code that is inlined into it gains, so mark
/// the closure `#[inline(always)]`.
///
/// The bound matters: without it the closure is an `Fn`, and is called through a shim that is not inlined.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // Each copy of the operations lengthens a build by minutes, so a debug build does without this one.
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if let Some(avx512) = pulp::x86::V4::try_new() {
        return avx512.vectorize(work);
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = pulp::x86::V3::try_new() {
        return avx2.vectorize(work);
    }
    work()
}

/// The lanes that have any of `bits` set. The compiler does not find this instruction by itself.
#[inline(always)]
pub fn mask_of(lanes: &[u32; 64], bits: u32) -> u64 {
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
