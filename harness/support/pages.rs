//! Anonymous memory for large buffers. A fresh page costs a fault, so large mappings are used again.

use memmap2::{Advice, MmapMut, MmapOptions};
use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A mapping from this size on is reused. It is also the size of a huge page.
const LARGE: usize = 2 << 20;
/// Room for three buffers of 256 MiB, and about as much again.
const MOST_SPARE: usize = 3 << 29;

static SPARE: Spare = Spare(Mutex::new(Vec::new()));

/// Bytes that start on a page.
pub struct Pages {
    /// `None` only while it is dropped.
    mapping: Option<Mapping>,
    length: usize,
    home: Option<&'static Spare>,
}

struct Mapping {
    /// It comes first, so that it is dropped while the bytes are still mapped.
    pin: OnceLock<Box<dyn Send + Sync>>,
    bytes: MmapMut,
}

/// The mappings that nothing uses now.
struct Spare(Mutex<Vec<Mapping>>);

impl Pages {
    /// Zeros, which take memory only where they are touched.
    pub fn sparse(length: usize) -> io::Result<Self> {
        Ok(Self { mapping: Some(Mapping::new(length)?), length, home: None })
    }

    /// Bytes that are all going to be written. Until then they may hold anything.
    pub fn dense(length: usize) -> io::Result<Self> {
        if length < LARGE { Self::sparse(length) } else { SPARE.take(length) }
    }

    /// Has `pin` lock the whole of a reusable mapping, once in its life. What it returns is dropped before the mapping.
    pub fn pin_once<P: Send + Sync + 'static>(&self, pin: impl FnOnce(&[u8]) -> P) {
        if let (Some(mapping), Some(_)) = (&self.mapping, self.home) {
            mapping.pin.get_or_init(|| Box::new(pin(&mapping.bytes)));
        }
    }

    /// Gives the spare mappings back to the system. False if there were none.
    pub fn release_spares() -> bool {
        !std::mem::take(&mut *SPARE.mappings()).is_empty()
    }
}

impl Mapping {
    fn new(length: usize) -> io::Result<Self> {
        Ok(Self { pin: OnceLock::new(), bytes: MmapOptions::new().len(length).no_reserve_swap().map_anon()? })
    }
}

impl Spare {
    fn mappings(&self) -> MutexGuard<'_, Vec<Mapping>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&'static self, length: usize) -> io::Result<Pages> {
        let mut spare = self.mappings();
        let roomy = (0..spare.len()).filter(|index| spare[*index].bytes.len() >= length);
        let mapping = match roomy.min_by_key(|index| spare[*index].bytes.len()) {
            Some(index) => spare.swap_remove(index),
            None => {
                let mapping = Mapping::new(length.next_multiple_of(LARGE))?;
                // A system without huge pages is only slower.
                let _ = mapping.bytes.advise(Advice::HugePage);
                mapping
            }
        };
        Ok(Pages { mapping: Some(mapping), length, home: Some(self) })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if let (Some(mapping), Some(home)) = (self.mapping.take(), self.home) {
            let mut spare = home.mappings();
            if spare.iter().chain([&mapping]).map(|kept| kept.bytes.len()).sum::<usize>() <= MOST_SPARE {
                spare.push(mapping);
            }
        }
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.mapping.as_ref().map_or(&[], |mapping| &mapping.bytes[..self.length])
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.mapping.as_mut().map_or(&mut [], |mapping| &mut mapping.bytes[..self.length])
    }
}

impl std::fmt::Debug for Pages {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes", self.length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;

    #[test]
    fn a_mapping_is_reused_with_its_pin_unless_too_much_is_kept() {
        static OWN: Spare = Spare(Mutex::new(Vec::new()));
        let pin = Arc::new(());
        let pinned = |length| {
            let pages = OWN.take(length).unwrap();
            pages.pin_once(|_| Arc::clone(&pin));
            pages
        };
        let pins = || Arc::strong_count(&pin) - 1;
        let address = pinned(2 * LARGE).as_ptr();
        let (again, beside) = (pinned(LARGE + 1), pinned(LARGE));
        assert_eq!((again.as_ptr(), again.len(), pins()), (address, LARGE + 1, 2));
        drop((again, beside));
        let huge = pinned(MOST_SPARE);
        assert_eq!(pins(), 3);
        drop(huge);
        assert_eq!((OWN.mappings().len(), pins()), (2, 2));
    }
}
