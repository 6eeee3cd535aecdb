//! Runs the `footer_level2` target under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data| marquetry_fuzz::footer::run_level2(data));
