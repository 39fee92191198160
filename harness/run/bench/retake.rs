//! Takes a doubtful time again, after a pause.

use std::time::Duration;

/// A card still reports throttling for a moment after a case ends. Verifying again often outlasts that, so the first
/// retake does not wait.
const COOLING: [Duration; 3] = [Duration::ZERO, Duration::from_millis(300), Duration::from_millis(1500)];

/// The first measurement that is not in doubt, or else the last.
pub fn until_trusted<T>(mut measure: impl FnMut() -> T, is_in_doubt: impl Fn(&T) -> bool) -> T {
    let mut measured = measure();
    for pause in COOLING {
        if is_in_doubt(&measured) {
            std::thread::sleep(pause);
            measured = measure();
        }
    }
    measured
}
