#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| profhint_fuzz::read(bytes, "VTune result"));
