//! The site in headless Chromium, opened from files and used with real keys, clicks and touches.

/// Makes a test of each function, which is ignored without a browser.
macro_rules! in_chromium {
    ($($test:item)+) => {$(
        #[test]
        #[cfg_attr(not(has_chromium), ignore = "WAVECHECK_TEST_CHROMIUM is unset")]
        $test
    )+};
}

mod charts;
mod chromium;
mod compare;
mod fleet;
mod pages;
