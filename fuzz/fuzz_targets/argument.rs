#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| wavecheck::fuzzing::argument(input));
