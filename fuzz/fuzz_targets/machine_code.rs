#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wavecheck::fuzzing::machine_code(input));
