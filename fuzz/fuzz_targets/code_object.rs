#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = wavecheck::fuzzing::code_object(input);
});
