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
