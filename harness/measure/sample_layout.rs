//! How many copies of the buffers keep the caches cold, and how many iterations make a sample.

/// Caches do not evict strictly oldest first, so this many times their size passes between two uses of a buffer.
const OVERFLOW: usize = 3;
const MOST_SETS: usize = 1024;
/// A sample this long makes the few microseconds around a graph a small and constant share of it.
const SAMPLE_US: f64 = 700.0;
/// If one use of every set of buffers would take longer than this, fewer sets are used and the caches are flushed
/// instead.
const LONGEST_TURN_US: f64 = 5000.0;
const MOST_ITERATIONS: usize = 1024;

/// What the caches hold when an iteration starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caches {
    /// Cold: the iterations rotate through more copies of the buffers, called sets, than the caches hold.
    Rotated,
    /// Cold: this many other bytes are written before each sample, and a sample uses each set once.
    Flushed(usize),
    Hot,
    /// Cold was asked for, but memory is too short.
    Warm,
}

impl Caches {
    /// Both cold methods have one name. A kernel that slows down may change method, and must still be compared with
    /// its baseline.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rotated | Self::Flushed(_) => "cold",
            Self::Hot => "hot",
            Self::Warm => "warm",
        }
    }
}

/// What is known of a job before it is sampled.
pub struct JobFacts {
    pub set_bytes: usize,
    /// The part of a set that an iteration reads or writes.
    pub touched_bytes: usize,
    pub cache_bytes: usize,
    /// Device memory that may be used.
    pub room: usize,
    /// A first guess at one iteration.
    pub rough_us: f64,
    pub hot: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleLayout {
    pub sets: usize,
    /// The iterations in one sample. It is a multiple of `sets`.
    pub iterations: usize,
    pub caches: Caches,
}

impl SampleLayout {
    pub fn for_job(facts: &JobFacts) -> Self {
        let within =
            |microseconds: f64| ((microseconds / facts.rough_us).ceil() as usize).clamp(1, MOST_ITERATIONS);
        let turning =
            |sets: usize, caches| Self { sets, iterations: within(SAMPLE_US).next_multiple_of(sets), caches };
        if facts.hot {
            return turning(1, Caches::Hot);
        }
        let overflow = OVERFLOW * facts.cache_bytes;
        let needed = overflow.div_ceil(facts.touched_bytes.max(1)).max(1);
        if needed == 1
            || (needed <= MOST_SETS.min(within(LONGEST_TURN_US)) && needed * facts.set_bytes <= facts.room)
        {
            return turning(needed, Caches::Rotated);
        }
        match within(SAMPLE_US).min(facts.room.saturating_sub(overflow) / facts.set_bytes) {
            0 => turning(1, Caches::Warm),
            sets => Self { sets, iterations: sets, caches: Caches::Flushed(overflow) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn keeps_caches_cold_in_whichever_way_fits() {
        let flushed = Caches::Flushed(150 * MIB);
        for (what, set_bytes, rough_us, room, hot, expected) in [
            ("small and quick", MIB, 2.0, 8000, false, (150, 450, Caches::Rotated)),
            ("near the cache's size", 48 * MIB, 20.0, 8000, false, (4, 36, Caches::Rotated)),
            ("larger than the cache", 768 * MIB, 250.0, 8000, false, (1, 3, Caches::Rotated)),
            ("tiny", 1024, 2.0, 8000, false, (350, 350, flushed)),
            ("small and slow", MIB, 9000.0, 8000, false, (1, 1, flushed)),
            ("short of memory", 48 * MIB, 20.0, 100, false, (1, 35, Caches::Warm)),
            ("hot", MIB, 2.0, 8000, true, (1, 350, Caches::Hot)),
        ] {
            let facts = JobFacts {
                set_bytes,
                touched_bytes: set_bytes,
                cache_bytes: 50 * MIB,
                room: room * MIB,
                rough_us,
                hot,
            };
            let SampleLayout { sets, iterations, caches } = SampleLayout::for_job(&facts);
            assert_eq!((sets, iterations, caches), expected, "{what}");
        }
    }
}
